# The guest's programs. Read after tests/programs/Makefile.

VPATH += $(SOURCE)../guest

guest-register: register.c
	$(CC) $(CFLAGS) -o $@ $< -libverbs

guest-stubborn: stubborn.c
	mpicc.openmpi $(CFLAGS) -o $@ $<

guest-threads: threads.c
	$(CC) $(CFLAGS) -fopenmp -o $@ $<

.PHONY: guest
guest: guest-register guest-stubborn guest-threads hello-mpich hello-openmpi \
	fault-dead-fs fault-static watch/app-mpich watch/library-mpich
