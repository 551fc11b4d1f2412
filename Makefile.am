ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/lib $(SLURM_CPPFLAGS) $(JSON_CFLAGS) \
	$(HWLOC_CFLAGS) -DPROBE_PATH='"$(pkglibexecdir)/hpccheck-probe"' \
	-DINSPECTOR_PATH='"$(pkglibexecdir)/hpccheck-inspector"' \
	-DPLUGIN_PATH='"$(spankdir)/spank_hpccheck.so"'
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)

noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy tests/bench tests/expected-skips scripts tests/fuzz tests/lab tests/machines tests/programs tests/slurm

dist_doc_DATA = README.md CHANGELOG.md docs/architecture.md docs/formats.md docs/install.md \
	docs/limits.md docs/performance.md docs/pytorch.md docs/refusal.md docs/testing.md \
	docs/troubleshooting.md docs/users.md
EXTRA_DIST += conf/debian conf/hpccheck.spec tests/packages tests/releases
EXTRA_DIST += tests/applications tests/guest tests/pytorch tests/released

include lib/files.am
include plugin/files.am
include cli/files.am
include conf/files.am
include man/files.am
include inspector/files.am
include probe/files.am
include tests/unit/files.am
