# Programs for the checks on adapters, transports and memory.

# libpsm2 exists only for x86-64.
ifneq ($(wildcard /usr/include/psm2.h),)
PROGRAMS += two-endpoints one-endpoint
endif

two-endpoints: two_endpoints.c
	mpicc.openmpi $(CFLAGS) -o $@ $< -lpsm2

one-endpoint: two_endpoints.c
	$(CC) $(CFLAGS) -DWITHOUT_MPI -o $@ $< -lpsm2
