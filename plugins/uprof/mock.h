/* What uprof-mock makes up, in uProf's formats. Every file carries the row SYNTHETIC_KEY. */
#ifndef UPROF_MOCK_H
#define UPROF_MOCK_H

#include "plugins/uprof/call.h"

#define MOCK_VERSION "5.1.0.0"
#define MOCK_MARK SYNTHETIC_KEY ":,made up by profmux uprof-mock\n"
#define MOCK_CORES 4

/* mock_report.c. `run` is {target, args[], profile}, and `args` are those of `report`. */
void write_mock_report(struct buf *csv, const pmx_value *run, const struct words *args);

/* mock_database.c. The first adds what the database needs to a session that has its `mock` run. */
void describe_mock_database(pmx_value *session);
int write_mock_database(const char *path, const pmx_value *run);

/* mock_model.c */
void list_mock_configs(struct buf *text);
void list_mock_events(struct buf *text);
/* The ERROR: text for arguments of `collect` that uProf would refuse, or NULL. */
const char *mock_collect_error(const struct words *args);

/* mock_system.c */
bool write_mock_timechart(struct buf *csv, const struct call *call); /* false for a bad event */
void write_mock_metrics(struct buf *csv, const struct call *call);
void write_mock_roofline(struct buf *csv, const char *target, const char *profile);
void list_mock_categories(struct buf *text);
void describe_mock_system(struct buf *text);
void describe_mock_topology(struct buf *text);

/* The word after the next `option`, from `*position` on, which then moves past it; or NULL. */
const char *next_value(const struct words *args, const char *option, size_t *position);
const char *option_value(const struct words *args, const char *option, const char *otherwise);

#endif
