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

# It has the version, but not the function.
PROGRAMS += load/hollow/libsolver.so
load/hollow/libsolver.so: load/solver.c
	mkdir -p $(@D)
	echo 'SOLVER_2 { local: solve; };' >$@.map
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-soname,libsolver.so,--version-script=$@.map -o $@ $<
