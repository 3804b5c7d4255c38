/* Reads one INI file with inih. */
#ifndef CORE_CONFIG_INI_FILE_H
#define CORE_CONFIG_INI_FILE_H

/* The key is in lower case, the value is unquoted, and `origin` is "FILE:LINE". For a line that is
 * not understood the key is NULL, and that error has been recorded. */
typedef int ini_visitor(const char *section, const char *key, const char *value, const char *origin,
                        void *data);

int ini_file_read(const char *path, ini_visitor *visit, void *data);

#endif
