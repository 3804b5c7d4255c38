/* Users' text, made harmless for each syntax. Invalid UTF-8 becomes U+FFFD in all of them. */
#ifndef EXPORT_ESCAPE_H
#define EXPORT_ESCAPE_H

#include <profmux/sdk/buf.h>

void buf_utf8(struct buf *out, const char *text);

/* With its quotes. It has no '<', so it may stand inside a <script>. */
void buf_json_text(struct buf *out, const char *text);
void buf_json_number(struct buf *out, double number); /* null unless it is finite */

/* These make one line: a control character becomes a space. Past `limit` characters they cut the
 * text and end it in an ellipsis. */
#define WHOLE ((size_t)-1)
void buf_line(struct buf *out, const char *text, size_t limit);
void buf_xml(struct buf *out, const char *text, size_t limit); /* for HTML and attributes too */
void buf_markdown(struct buf *out, const char *text, size_t limit);
void buf_markdown_code(struct buf *out, const char *text, size_t limit);

#endif
