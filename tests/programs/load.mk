# Programs that need a library which is on no path, and an older copy of that library.
PROGRAMS += load/serial load/mpi load/old/libsolver.so

load/new/libsolver.so: load/solver.c
	mkdir -p $(@D)
	echo 'SOLVER_2 { *; };' >$@.map
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-soname,libsolver.so,--version-script=$@.map -o $@ $<

load/old/libsolver.so: load/solver.c
	mkdir -p $(@D)
	echo 'SOLVER_1 { *; };' >$@.map
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-soname,libsolver.so,--version-script=$@.map -o $@ $<

load/serial: load/serial.c load/new/libsolver.so
	$(CC) $(CFLAGS) -Wl,-z,lazy -o $@ $^

load/mpi: hello.c load/new/libsolver.so
	mpicc.mpich $(CFLAGS) -Wl,--no-as-needed -o $@ $^

# The kernel gives every process this library, which is no file.
PROGRAMS += load/needs-vdso
load/needs-vdso: load/serial.c load/solver.c
	mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,linux-vdso.so.1 -o $@.so -xc /dev/null
	$(CC) $(CFLAGS) -Wl,--no-as-needed -o $@ $^ $@.so
	rm $@.so
