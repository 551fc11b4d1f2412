# For faults.bats, inspector.bats, privilege.bats and soak.bats.

PROGRAMS += fault-victim fault-static fault-cycle fault-shim.so fault-dead-fs \
	bracket-open.so bracket-close.so in-image libwitness.so

fault-victim: faults/victim.c
	mpicc.mpich $(CFLAGS) -o $@ $<

fault-static: faults/plain.c
	$(CC) $(CFLAGS) -static -o $@ $<

in-image: faults/in_image.c
	$(CC) $(CFLAGS) -static -o $@ $<

libwitness.so: faults/witness.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

# libcycle-a needs libcycle-b, which needs libcycle-a. So the first is linked twice.
CYCLE = $(CC) -shared -x c /dev/null -x none -L. -Wl,--no-as-needed,-rpath,'$$ORIGIN'
fault-cycle: faults/victim.c
	$(CYCLE) -o libcycle-a.so
	$(CYCLE) -o libcycle-b.so -lcycle-a
	$(CYCLE) -o libcycle-a.so -lcycle-b
	mpicc.mpich $(CFLAGS) -o $@ $< -L. -Wl,--no-as-needed,-rpath,'$$ORIGIN' -lcycle-a

fault-shim.so: faults/shim.c
	$(CC) $(CFLAGS) -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

fault-dead-fs: faults/dead_fs.c
	$(CC) $(CFLAGS) -o $@ $<

# Two files, because Slurm will not load one twice.
bracket-open.so bracket-close.so: faults/bracket.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<
