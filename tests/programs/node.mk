# For task_signal.bats, tcp_interface.bats and confined_launcher.bats.

PROGRAMS += dying-rank-mpich dying-rank-openmpi dying-rank-quick exchange-openmpi
PROGRAMS += own-cpus-mpich own-cpus-openmpi

own-cpus-mpich own-cpus-openmpi: own-cpus-%: own_cpus.c
	mpicc.$* $(CFLAGS) -o $@ $<

exchange-openmpi: exchange.c
	mpicc.openmpi $(CFLAGS) -o $@ $<

# Only AMD's Bulldozer family had XOP, which gcc uses to rotate vectors.
NODE_OTHER_PROCESSOR := $(if $(filter x86_64,$(shell uname -m)),-march=bdver1 -frecord-gcc-switches)
dying-rank-mpich dying-rank-openmpi: dying-rank-%: dying_rank.c
	mpicc.$* $(CFLAGS) -O3 $(NODE_OTHER_PROCESSOR) -o $@ $<

dying-rank-quick: dying_rank.c pmi/mvapich2-pmi2/hello
	$(CC) $(CFLAGS) -o $@ $< $$(pkg-config --cflags mpich) -Lpmi/mvapich2-pmi2 -l:libmpi.so.12 \
		-Wl,-rpath,$(CURDIR)/pmi/mvapich2-pmi2

ifdef CONDA_BUILDS
NODE_INTEL := $(lastword $(wildcard $(CONDA_BUILDS)/impi_rt-*))
PROGRAMS += dying-rank-intel slow-rank-intel

dying-rank-intel: dying_rank.c
slow-rank-intel: watch/slow_rank.c
dying-rank-intel slow-rank-intel:
	$(CC) $(CFLAGS) -o $@ $< -I$(firstword $(wildcard $(CONDA_BUILDS)/mpich-3.*))/include \
		-L$(NODE_INTEL)/lib -lmpi -Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,$(NODE_INTEL)/lib
endif
