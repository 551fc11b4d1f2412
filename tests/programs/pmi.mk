# For the PMI tests. Everything lands in pmi/.

PMI_SOURCE := $(SOURCE)pmi
# Not a rule: VPATH would find the directory of sources by that name.
$(shell mkdir -p pmi)

PMI_MPIS := openmpi mpich
PMI_SHARED := $(CFLAGS) -shared -fPIC
PMI_BESIDE := -Wl,-rpath,'$$ORIGIN'

PROGRAMS += $(foreach kind,cxx mpif f08 stripped never indirect profiled,$(PMI_MPIS:%=pmi/$(kind)-%))
PROGRAMS += pmi/static pmi/static-stripped pmi/static-never pmi/farm-static pmi/python-hello

pmi/cxx-%: $(PMI_SOURCE)/hello.cc
	mpicxx.$* -o $@ $<
pmi/mpif-%: $(PMI_SOURCE)/hello.F90
	mpif90.$* -o $@ $<
pmi/f08-%: $(PMI_SOURCE)/hello.F90
	mpif90.$* -DF08 -o $@ $<
pmi/stripped-%: hello-%
	strip -o $@ $<
pmi/never-%: $(PMI_SOURCE)/never_starts.c
	mpicc.$* $(CFLAGS) -o $@ $<
# Even main() is in the library.
pmi/indirect-%: hello.c
	mpicc.$* $(PMI_SHARED) -o pmi/libsolver-$*.so $<
	$(CC) -o $@ -Lpmi -lsolver-$* $(PMI_BESIDE)
pmi/profiled-%: hello.c $(PMI_SOURCE)/profiler.c
	mpicc.$* $(PMI_SHARED) -o pmi/libprofiler-$*.so $(PMI_SOURCE)/profiler.c
	mpicc.$* $(CFLAGS) -o $@ $< -Lpmi -lprofiler-$* $(PMI_BESIDE)
pmi/python-hello: $(PMI_SOURCE)/hello.py
	install $< $@

PROGRAMS += $(foreach kind,farm queue,$(PMI_MPIS:%=pmi/$(kind)-%))
pmi/farm-%: $(PMI_SOURCE)/farm.c
	mpicc.$* $(CFLAGS) -DNAMES_TASK -o $@ $<
pmi/queue-%: $(PMI_SOURCE)/farm.c
	mpicc.$* $(CFLAGS) -o $@ $<

PROGRAMS += pmi/names-step pmi/names-step-indirect pmi/victim-openmpi
pmi/names-step: $(PMI_SOURCE)/names_step.c
	mpicc.openmpi $(CFLAGS) -o $@ $<
pmi/names-step-indirect: $(PMI_SOURCE)/names_step.c
	mpicc.openmpi $(PMI_SHARED) -o pmi/libnames-step.so $<
	$(CC) -o $@ -Lpmi -lnames-step $(PMI_BESIDE)
pmi/victim-openmpi: faults/victim.c
	mpicc.openmpi $(CFLAGS) -o $@ $<

ifneq ($(shell command -v oshcc),)
PROGRAMS += pmi/shmem
pmi/shmem: $(PMI_SOURCE)/hello_shmem.c
	oshcc $(CFLAGS) -o $@ $<
endif

# MPICH itself is linked in; what it needs has no static libraries in Debian.
PMI_MPICH_NEEDS = $(shell objdump -p $$($(CC) -print-file-name=libmpich.so) | \
	awk '$$1 == "NEEDED" && $$2 !~ /^ld-/ { print "-l:" $$2 }')
PMI_STATIC = mpicc.mpich $(CFLAGS) -c -o $@.o $< && \
	$(CC) -o $@ $@.o -Wl,--strip-debug -L/usr/lib/$$($(CC) -print-multiarch)/mpich/lib \
	-l:libmpich.a $(PMI_MPICH_NEEDS)
pmi/static: hello.c
	$(PMI_STATIC)
pmi/static-never: $(PMI_SOURCE)/never_starts.c
	$(PMI_STATIC)
pmi/farm-static: CFLAGS += -DNAMES_TASK
pmi/farm-static: $(PMI_SOURCE)/farm.c
	$(PMI_STATIC)
pmi/static-stripped: pmi/static
	strip -o $@ $<

# Stand-ins: pmi/NAME/hello uses pmi/NAME/libmpi.so.12, built with the flags in STANDIN_NAME.
PMI_MVAPICH2 := -DMARK='"MVAPICH2 Version      :"' -DEXPORT=UPMI_INIT
PMI_OPEN_MPI := -DEXPORT=ompi_mpi_comm_world
PMI_PMIX := -DCLIENT_PMIX $(shell pkg-config --cflags --libs pmix)
STANDIN_mvapich2-pmi1 := $(PMI_MVAPICH2) -DCLIENT_PMI1 -lpmi
STANDIN_mvapich2-pmi2 := $(PMI_MVAPICH2) -DCLIENT_PMI2 -lpmi2
STANDIN_mvapich2-pmix := $(PMI_MVAPICH2) $(PMI_PMIX)
STANDIN_mpich-cray := -DMARK='"MPICH Version"' -DCLIENT_PMI2 -Lpmi/mpich-cray -l:libpmi.so.0
STANDIN_mpich-flux := -DMARK='"MPICH Version"' -DCLIENT_PMI2 -Lpmi/mpich-flux -l:libpmi.so.0
STANDIN_openmpi-s1 := $(PMI_OPEN_MPI) -DCLIENT_PMI1 -lpmi
STANDIN_openmpi-s2 := $(PMI_OPEN_MPI) -DCLIENT_PMI2 -lpmi2
STANDIN_openmpi-bare := $(PMI_OPEN_MPI) -DCLIENT_PMI2 -lpmi2
STANDIN_stub :=
PROGRAMS += $(patsubst STANDIN_%,pmi/%/hello,$(filter STANDIN_%,$(.VARIABLES))) pmi/openmpi-6/hello

pmi/hello.o: hello.c
	mpicc.mpich $(CFLAGS) -c -o $@ $<

pmi/%/hello: pmi/hello.o $(PMI_SOURCE)/standin.c
	mkdir -p $(@D)
	$(CC) $(PMI_SHARED) -o $(@D)/libmpi.so.12 $(PMI_SOURCE)/standin.c $(STANDIN_$*) $(PMI_BESIDE)
	$(CC) -o $@ $< -L$(@D) -l:libmpi.so.12 $(PMI_BESIDE)

pmi/mpich-cray/hello: pmi/mpich-cray/libpmi.so.0
pmi/mpich-flux/hello: pmi/mpich-flux/libpmi.so.0
pmi/mpich-%/libpmi.so.0: $(PMI_SOURCE)/other_pmi.c
	mkdir -p $(@D)
	$(CC) $(PMI_SHARED) -o $@ $< -DEXPORT=$(if $(filter cray,$*),PMI_CRAY_Get_app_size,flux_pmi_library)

# Only the names of components are read.
pmi/openmpi-s1/hello: pmi/openmpi-s1/openmpi/mca_pmix_s1.so
pmi/openmpi-s2/hello: pmi/openmpi-s2/openmpi/mca_pmix_s2.so
pmi/openmpi-s1/openmpi/mca_pmix_s1.so pmi/openmpi-s2/openmpi/mca_pmix_s2.so:
	install -D -m 644 /dev/null $@

# Open MPI 6 has its marks in a library that libmpi needs.
pmi/openmpi-6/hello: pmi/hello.o $(PMI_SOURCE)/standin.c
	mkdir -p $(@D)
	$(CC) $(PMI_SHARED) -o $(@D)/libopen_mpi.so.40 $(PMI_SOURCE)/standin.c $(PMI_OPEN_MPI) \
		$(PMI_PMIX) -DMPI_Init=ompi_mpi_init
	echo 'int ompi_mpi_init(void); int MPI_Init(void) { return ompi_mpi_init(); }' | \
		$(CC) $(PMI_SHARED) -o $(@D)/libmpi.so.40 -xc - -L$(@D) -l:libopen_mpi.so.40 $(PMI_BESIDE)
	$(CC) -o $@ $< -L$(@D) -l:libmpi.so.40 -l:libopen_mpi.so.40 $(PMI_BESIDE)

# One for each conda-forge build. Intel MPI comes without a header, and has MPICH 3's ABI.
ifdef CONDA_BUILDS
PROGRAMS += $(patsubst $(CONDA_BUILDS)/%/lib/libmpi.so,pmi/conda-%,$(wildcard $(CONDA_BUILDS)/*/lib/libmpi.so))

PMI_CONDA = $(CC) $(CFLAGS) -o $@ $< -I$(CONDA_BUILDS)/$*/include \
	-I$(firstword $(wildcard $(CONDA_BUILDS)/mpich-3.*))/include -L$(CONDA_BUILDS)/$*/lib -lmpi \
	-Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,$(CONDA_BUILDS)/$*/lib
pmi/conda-%: hello.c
	$(PMI_CONDA)

PMI_FARM_BUILDS := $(notdir $(wildcard $(CONDA_BUILDS)/impi* $(CONDA_BUILDS)/openmpi-5*))
PROGRAMS += $(foreach kind,farm queue,$(PMI_FARM_BUILDS:%=pmi/$(kind)-conda-%))
pmi/farm-conda-%: $(PMI_SOURCE)/farm.c
	$(PMI_CONDA) -DNAMES_TASK
pmi/queue-conda-%: $(PMI_SOURCE)/farm.c
	$(PMI_CONDA)
endif

# In place of mpi4py's extension module.
PROGRAMS += pmi/mpi4py-extension.so
pmi/mpi4py-extension.so: hello.c pmi/mvapich2-pmi2/hello
	$(CC) $(PMI_SHARED) -o $@ $< $$(pkg-config --cflags mpich) -Lpmi/mvapich2-pmi2 -l:libmpi.so.12 \
		-Wl,-rpath,$(CURDIR)/pmi/mvapich2-pmi2
