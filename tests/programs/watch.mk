# For the watcher's tests. Everything lands in watch/.

WATCH_SOURCE := $(SOURCE)watch
# Not a rule: VPATH would find the directory of sources by that name.
$(shell mkdir -p watch)

PROGRAMS += $(foreach kind,app library,watch/$(kind)-mpich watch/$(kind)-openmpi)
PROGRAMS += watch/asan watch/jemalloc watch/static watch/unruly watch/large watch/threads watch/slow-rank

watch/app-%: $(WATCH_SOURCE)/app.c
	mpicc.$* $(CFLAGS) -o $@ $<
# Only its library calls MPI_Init.
watch/library-%: $(WATCH_SOURCE)/app.c
	mpicc.$* $(CFLAGS) -shared -fPIC -o watch/libapp-$*.so $<
	$(CC) -o $@ -Lwatch -lapp-$* -Wl,-rpath,'$$ORIGIN'
watch/threads: $(WATCH_SOURCE)/threads.c
	$(CC) $(CFLAGS) -fopenmp -shared -fPIC -o watch/libthreads.so $<
	$(CC) -o $@ -Lwatch -lthreads -Wl,-rpath,'$$ORIGIN'
watch/slow-rank: $(WATCH_SOURCE)/slow_rank.c
	mpicc.mpich $(CFLAGS) -o $@ $<
watch/asan: $(WATCH_SOURCE)/app.c
	mpicc.mpich $(CFLAGS) -fsanitize=address -o $@ $<
watch/jemalloc: $(WATCH_SOURCE)/app.c
	mpicc.mpich $(CFLAGS) -o $@ $< -Wl,--no-as-needed -l:libjemalloc.so.2
watch/large: $(WATCH_SOURCE)/app.c $(WATCH_SOURCE)/constants.c
	mpicc.mpich $(CFLAGS) -o $@ $^
watch/static: $(WATCH_SOURCE)/app.c
	$(PMI_STATIC)
watch/unruly: $(WATCH_SOURCE)/unruly.c
	$(CC) $(CFLAGS) -o $@ $<

ifdef CONDA_BUILDS
PROGRAMS += $(patsubst $(CONDA_BUILDS)/%/lib/libmpi.so,watch/conda-%,$(wildcard $(CONDA_BUILDS)/*/lib/libmpi.so))

watch/conda-%: $(WATCH_SOURCE)/app.c
	$(PMI_CONDA)
endif
