PROGRAMS += memlock deaf

memlock: memlock.c
	mpicc.openmpi $(CFLAGS) -o $@ $<

deaf: deaf.c
	$(CC) $(CFLAGS) -o $@ $<
