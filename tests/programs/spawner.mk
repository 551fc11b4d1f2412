# For the tests of MPI_Comm_spawn, and of an MPI program that fails by itself.

PROGRAMS += spawner-openmpi
spawner-openmpi: spawner.c
	mpicc.openmpi $(CFLAGS) -o $@ $<

ifdef CONDA_BUILDS
PROGRAMS += $(patsubst $(CONDA_BUILDS)/%/lib/libmpi.so,spawner-conda-%,\
	$(wildcard $(CONDA_BUILDS)/mpich-4.[12]*/lib/libmpi.so))

spawner-conda-%: spawner.c
	$(CC) $(CFLAGS) -o $@ $< -I$(CONDA_BUILDS)/$*/include -L$(CONDA_BUILDS)/$*/lib -lmpi \
		-Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,$(CONDA_BUILDS)/$*/lib
endif
