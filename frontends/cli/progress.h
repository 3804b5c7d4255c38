/* Progress on standard error. Work that ends within a second shows none. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <profmux/sdk/values.h>

enum progress_kind {
    PROGRESS_NONE,
    PROGRESS_LIVE,   /* one line that is redrawn, and erased at the end */
    PROGRESS_LOG,    /* a line now and then */
    PROGRESS_STAGES, /* a line for each new stage */
    PROGRESS_BETWEEN /* a line for each new stage, unless a program has the terminal */
};

struct progress {
    enum progress_kind kind;
    double started, shown_at, fraction;
    struct buf message;
    bool fresh; /* the message has not been shown */
    bool drawn; /* the live line is on the terminal */
};

/* `shared`: a program writes to our streams too. */
enum progress_kind progress_kind_for(const pmx_value *operation, bool shared, bool json);
struct progress progress_start(enum progress_kind kind);
void progress_update(struct progress *progress, const pmx_value *report);
/* Shows what is due, and gives the seconds until the next call (-1: only after an update). */
double progress_show(struct progress *progress);
void progress_end(struct progress *progress);

#endif
