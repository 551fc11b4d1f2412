# Programs for the checks on adapters, transports and memory.

# Stand-ins: fabric/NAME starts the library fabric/lib/libNAME.so.
FABRIC_RUNTIMES := intel-2017 intel-2021 mvapich2 mvapich4 mpich-ucx mpich-ofi cray openmpi4 \
	openmpi5 nccl
FABRIC_GASNETS := ibv ibv-ssh udp smp mpi smp-mpich smp-ex smp-ex-pmi smp-ex-mixed ucx-ex \
	ucx-ex-library
PROGRAMS += shared-window openmp-threads $(FABRIC_RUNTIMES:%=fabric/%) fabric/cray-gtl

# libpsm2 exists only for x86-64.
ifneq ($(wildcard /usr/include/psm2.h),)
PROGRAMS += two-endpoints one-endpoint connected-endpoint fabric/openmpi4-two-endpoints \
	fabric/lib/libprovider-psm2.so \
	fabric/mpich-ofi-two-endpoints fabric/old-psm2/libpsm2.so.2 fabric/gasnet-stripped
FABRIC_GASNETS += psm-openmpi psm-intel psm-pmi psm-mixed ofi-intel ofi-old ofi-openmpi \
	ofi-verbs unmarked
FABRIC_ENDPOINT := -DTAKES_ENDPOINT -lpsm2
endif
PROGRAMS += $(FABRIC_GASNETS:%=fabric/gasnet-%)

two-endpoints: two_endpoints.c own_endpoint.h
	mpicc.openmpi $(CFLAGS) -o $@ $< -lpsm2

connected-endpoint: connected_endpoint.c own_endpoint.h
	mpicc.openmpi $(CFLAGS) -o $@ $< -lpsm2

one-endpoint: two_endpoints.c own_endpoint.h
	$(CC) $(CFLAGS) -DWITHOUT_MPI -o $@ $< -lpsm2

shared-window: shared_window.c
	mpicc.mpich $(CFLAGS) -o $@ $<

openmp-threads: openmp_threads.c
	$(CC) $(CFLAGS) -fopenmp -o $@ $<

fabric_exports = $(foreach name,$1,-Wl,--defsym=$(name)=stand_in_start)
fabric_mpi = $(call fabric_exports,MPI_Init MPI_Init_thread MPI_Finalize) '-DMARKS="$1"'
fabric_openmpi = $(call fabric_mpi) \
	$(call fabric_exports,ompi_mpi_comm_world $(1:%=mca_%_component))
FABRIC_LINK := -Lfabric/lib '-Wl,-rpath,$$ORIGIN/lib'

library_intel-2017 := $(call fabric_mpi,I_MPI_PMI_LIBRARY Intel(R) MPI Library 2017 libdat)
library_intel-2021 := $(call fabric_mpi,I_MPI_PMI_LIBRARY Intel(R) MPI Library 2021.9)
library_intel-psm2 := $(library_intel-2021) $(FABRIC_ENDPOINT)
library_provider-psm2 := $(FABRIC_ENDPOINT)
library_mvapich2 := $(call fabric_mpi,MVAPICH2 Version PMI_FD MV2_ENABLE_AFFINITY MV2_IBA_HCA)
library_mvapich4 := $(call fabric_mpi,MVAPICH Version PMI_FD)
library_mpich-ucx := $(call fabric_mpi,MPICH Version PMI_FD ch4:ucx)
library_mpich-ofi := $(call fabric_mpi,MPICH Version PMI_FD ch4:ofi)
library_cray := $(call fabric_mpi,CRAY MPICH)
# The s1 component lets it start under any PMI type.
library_openmpi4 := $(call fabric_openmpi,pmix_s1 pml_ucx pml_cm pml_ob1 mtl_psm2 btl_tcp \
	btl_openib btl_ofi)
library_openmpi5 = $(call fabric_openmpi,pml_cm pml_ob1 mtl_psm2 btl_tcp) \
	-Wl,--no-as-needed,--undefined=PMIx_Init $(shell pkg-config --libs pmix)
library_nccl := $(call fabric_exports,ncclCommInitRank)

.PRECIOUS: fabric/lib/lib%.so
fabric/lib/lib%.so: fabric_library.c own_endpoint.h fabric.mk
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< '-Wl,-rpath,$$ORIGIN' $(library_$*)

# The UCX that the stand-ins would load. Not every distribution's has the verbs module.
PROGRAMS += fabric/lib/libucp.so.0
fabric/lib/libucp.so.0: fabric_library.c
	@mkdir -p $(@D)/ucx
	touch $(@D)/ucx/libuct_ib.so.0
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

fabric/nccl: FABRIC_START := -DSTART=ncclCommInitRank
$(FABRIC_RUNTIMES:%=fabric/%): fabric/%: fabric_program.c fabric/lib/lib%.so
	$(CC) $(CFLAGS) $(FABRIC_START) -o $@ $< $(FABRIC_LINK) -l$*

fabric/cray-gtl: fabric_program.c fabric/lib/libcray.so fabric/lib/libmpi_gtl_cuda.so
	$(CC) $(CFLAGS) -o $@ $< $(FABRIC_LINK) -lcray -Wl,--no-as-needed -lmpi_gtl_cuda

# These import psm2_ep_open and never call it, so they run where only hardware would do.
fabric/%-two-endpoints: fabric_program.c fabric/lib/lib%.so
	$(CC) $(CFLAGS) -o $@ $< $(FABRIC_LINK) -l$* \
		-Wl,--no-as-needed,--export-dynamic,--undefined=psm2_ep_open -lpsm2

# Before July 2017 it had no psm2_get_capability_mask.
fabric/old-psm2/libpsm2.so.2: fabric_library.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< -Wl,-soname,libpsm2.so.2 \
		$(call fabric_exports,psm2_init psm2_ep_open)

FABRIC_PMI := -DPMI_SPAWNER -lpmi2
FABRIC_INTEL := -DMPI_SPAWNER $(FABRIC_LINK) -lintel-psm2
FABRIC_OPEN_MPI = -DMPI_SPAWNER -DSSH_SPAWNER -DREAL_MPI $(shell mpicc.openmpi --showme:compile) \
	$(shell mpicc.openmpi --showme:link)
FABRIC_MPICH = -DREAL_MPI $(shell pkg-config --cflags-only-I mpich) -lmpich
FABRIC_EX := -DGASNET_EX -DSSH_SPAWNER $(FABRIC_PMI)
gasnet_ibv := '-DCONDUIT="IBV"' $(FABRIC_PMI)
gasnet_ibv-ssh := '-DCONDUIT="IBV"' -DSSH_SPAWNER
gasnet_udp := '-DCONDUIT="UDP"'
gasnet_smp := '-DCONDUIT="SMP"'
gasnet_smp-mpich = $(gasnet_smp) -DUSES_MPI_ITSELF $(FABRIC_MPICH)
gasnet_smp-ex = $(gasnet_smp) $(FABRIC_EX) $(FABRIC_OPEN_MPI)
gasnet_smp-ex-pmi := $(gasnet_smp) $(FABRIC_EX) '-DSMP_DEFAULT="pmi"'
gasnet_smp-ex-mixed = $(gasnet_smp-ex) -DUSES_MPI_ITSELF
gasnet_ucx-ex = '-DCONDUIT="UCX"' $(FABRIC_EX) $(FABRIC_OPEN_MPI)
gasnet_mpi := '-DCONDUIT="MPI"' -DMPI_SPAWNER $(FABRIC_LINK) -lmpich-ucx
gasnet_psm-pmi := '-DCONDUIT="PSM"' $(FABRIC_PMI) $(FABRIC_ENDPOINT)
gasnet_psm-openmpi = $(gasnet_psm-pmi) $(FABRIC_OPEN_MPI)
gasnet_psm-mixed = $(gasnet_psm-openmpi) -DUSES_MPI_ITSELF
gasnet_psm-intel := $(gasnet_psm-pmi) $(FABRIC_INTEL)
gasnet_ofi-intel := '-DCONDUIT="OFI"' $(FABRIC_EX) $(FABRIC_INTEL)
gasnet_ofi-old = '-DCONDUIT="OFI"' $(FABRIC_PMI) $(FABRIC_OPEN_MPI)
gasnet_ofi-openmpi = $(gasnet_ofi-old) -DGASNET_EX '-DPROVIDERS="cxi psm2 tcp;ofi_rxm"' \
	$(FABRIC_LINK) -ldl
gasnet_ofi-verbs = $(gasnet_ofi-old) -DGASNET_EX '-DPROVIDERS="verbs;ofi_rxm"' -ldl
gasnet_stripped := $(gasnet_psm-intel) -s
# Section garbage collection removes the marks, and leaves the imports.
gasnet_unmarked := $(gasnet_psm-intel) -fdata-sections -Wl,--gc-sections

# As with Legion, a library holds GASNet. Here it holds main() too.
fabric/lib/libgasnet-ucx.so: fabric_gasnet.c fabric.mk
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< $(gasnet_ucx-ex)

fabric/gasnet-ucx-ex-library: fabric/lib/libgasnet-ucx.so
	$(CC) $(CFLAGS) -o $@ $(FABRIC_LINK) -lgasnet-ucx

fabric/gasnet-%: fabric_gasnet.c fabric.mk fabric/lib/libintel-psm2.so fabric/lib/libmpich-ucx.so
	$(CC) $(CFLAGS) -o $@ $< $(gasnet_$*)
