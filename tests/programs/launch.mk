PROGRAMS += memlock deaf

memlock: memlock.c
	mpicc.mpich $(CFLAGS) -o $@ $<

deaf: deaf.c
	$(CC) $(CFLAGS) -o $@ $<
