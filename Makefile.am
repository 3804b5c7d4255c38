# One non-recursive build. Each component lists its own files in a module.am beside them.

plugindir = $(pkglibdir)

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/plugin-api
AM_CFLAGS = -std=gnu11 -fPIC -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(WERROR)
AM_LDFLAGS = -Wl,--as-needed

# A plugin is a "program" plugins/NAME.so that is linked with these.
PLUGIN_LINK = $(AM_LDFLAGS) -shared -Wl,--version-script=$(srcdir)/plugin-api/plugin.sym
SDK = plugin-api/libprofmux-sdk.a $(DL_LIBS)
LIBS += -lm

bin_PROGRAMS =
plugin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
TESTS =
SLOW_TESTS =
BENCHES =
# FILE.inc holds FILE's bytes and a NUL, to #include as the initialiser of a char array.
EMBEDDED =
BUILT_SOURCES = $(EMBEDDED)
CLEANFILES = $(EMBEDDED)

%.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	{ od -An -v -tx1 $< | $(SED) "s/ \(..\)/'\\\\x\1',/g" && echo 0; } >$@.tmp && mv $@.tmp $@

include plugin-api/module.am
include core/module.am
include plugins/common/module.am
include plugins/common/symbols/module.am
include plugins/common/view/module.am
include plugins/native/module.am
include plugins/uprof/module.am
include plugins/vtune/module.am
include plugins/perf/module.am
include plugins/amd-gpu/module.am
include plugins/opencl/module.am
include plugins/callgrind/module.am
include plugins/recipes/module.am
include plugins/import/module.am
include plugins/check/module.am
include plugins/results/module.am
include plugins/measure/module.am
include plugins/compare/module.am
include plugins/reports/module.am
include plugins/annotate/module.am
include plugins/export/module.am
include plugins/selftest/module.am
include frontends/common/module.am
include frontends/cli/module.am
include frontends/mcp/module.am
include frontends/mcp-http/module.am
include frontends/json-lines/module.am
include conf/module.am
include tests/module.am

# Whole folders are shipped, less what a build in the source tree left in them.
EXTRA_DIST = README.md LICENSE autogen.sh quickstart.sh conf core docs frontends plugin-api \
	plugins tests

dist-hook:
	chmod -R u+w $(distdir)
	cd $(distdir) && rm -f $(plugin_PROGRAMS) $(noinst_PROGRAMS) $(check_PROGRAMS) \
	    $(CLEANFILES) $(TEST_LOGS) && \
	find . \( -name '*.[oa]' -o -name '*.trs' -o -name .deps -o -name .dirstamp \
	    -o -name __pycache__ -o -name node_modules \) -prune -exec rm -rf {} +
