# shellcheck shell=bash
# The seeds that are not text, and the tree that the harnesses see as "/".

# compile PATH CODE [FLAG...]: as small as can be, so that most mutations hit something.
compile() {
    local path=$1 code=$2
    shift 2
    mkdir -p "$(dirname "$path")"
    echo "$code" | gcc -w -fPIC -fno-builtin -nostdlib -o "$path" -xc - -xnone "$@" \
        -Wl,--no-as-needed,--build-id=none,-z,noseparate-code,-z,norelro,-rpath-link,lib
}

library() {
    compile "$@" -shared "-Wl,-soname,${1##*/}"
}

program() {
    compile "$1" "$2 _start() { return $3; }" -Wl,--no-as-needed "${@:4}"
}

# shellcheck disable=SC2016 # $ORIGIN, $LIB and GASNet's marks are not the shell's.
make_root() (
    local mpi='MPI_Init() {} PMPI_Init() {} const char core[] = "MPI_COMM_WORLD";' name
    local adapter=sys/class/infiniband/hfi1_0
    mkdir -p "$1" && cd "$1" || exit
    mkdir -p etc proc $adapter/{device,ports/1} sys/class/net/ib0 \
        sys/module/{mlx4_core,ib_mthca}/parameters lib/python3.11/site-packages/mpi4py
    echo '4: ACTIVE' >$adapter/ports/1/state
    echo 4 >$adapter/nctxts
    touch etc/ld.so.conf lib/python3.11/os.py
    library lib/libpmi2.so.0 'PMI2_Init() {}'
    library lib/glibc-hwcaps/x86-64-v2/libpmi2.so.0 'PMI2_Init() {}'
    library lib/libpsm2.so.2 'psm2_ep_open() {}'
    library lib/libmpi.so.12 "$mpi"' const char MPII_Version_string[] = "4.0.2",
        m[] = "MPICH Version PMI_FD ch4:ofi ch4:ucx MPIR_CVAR_PMI_VERSION";'
    library intel/libmpi.so.12 "$mpi"' const char m[] = "I_MPI_PMI_LIBRARY PMIx_Init "
        "Intel(R) MPI Library 2021.5";' -Wl,--hash-style=sysv
    library ompi/lib/libmpi.so.12 "$mpi"' ompi_mpi_init() { PMI2_Init(); }
        const char m[] = "ompi_mpi_init";' -Wl,--no-as-needed lib/libpmi2.so.0
    for name in pml_cm pml_ucx mtl_psm2 btl_ofi pmix_ext3x; do
        library "ompi/lib/openmpi/mca_$name.so" ''
    done
    library lib/python3.11/site-packages/mpi4py/MPI.so 'f() { MPI_Init(); }' \
        -Wl,--no-as-needed lib/libmpi.so.12
    program bin/app '' 'MPI_Init()' lib/libmpi.so.12 -Wl,-rpath,'$ORIGIN/../$LIB:${ORIGIN}'
    program bin/gasnet 'char m[] = "$GASNetConduitName: PSM $ $GASNetMPISpawner: 1 $";' \
        'MPI_Init() + psm2_ep_open()' lib/lib{mpi.so.12,psm2.so.2} \
        -Wl,--disable-new-dtags,-rpath,/intel:
    program bin/static "$mpi"' char m[] = "MPICH Version: 4.1 PMI_FD";' 'MPI_Init()' -static
    program bin/env '' 0
    for name in bash dash python3 numactl taskset timeout nice time stdbuf valgrind strace perf; do
        cp bin/env "bin/$name"
    done
    library ".$(readelf -l bin/app | sed -n 's/.*interpreter: \(.*\)]/\1/p')" ''
    ln -s loop lib/loop
    mkfifo lib/fifo
    ldconfig -r . -c compat -C /etc/compat.cache /lib
    ldconfig -r . /lib
)

# make_seeds ROOT DIRECTORY
make_seeds() (
    local root=$1 file count=0
    mkdir -p "$2"/{elf,search,ldcache,srun,settings,record} && cd "$2" || exit
    cp "$root"/etc/*.cache ldcache/
    for file in "$root"/bin/{app,gasnet,static} "$root"/{lib,intel,ompi/lib}/libmpi.so.12; do
        cp "$file" "elf/$((++count))"
        case $file in
        *.so.12) printf 'LD_PRELOAD=input /bin/app\0' ;;
        *) printf '/lib/input\0' ;;
        esac | cat - "$file" >"search/$count"
    done
    printf '/lib/input\0#!/bin/env -S python3 -u\nimport mpi4py\n' >search/script
    printf '%s\0' 'OMPI_MCA_mca_base_param_files=/lib/input LD_LIBRARY_PATH=/ompi/lib /bin/app' \
        $'pml = cm\nbtl = ^ofi' >search/parameters
    printf '%s\0' '' srun -n2 -m cyclic --mp=pmix --task-prolog x a : --image=i b c >srun/line
    printf 'config=/etc/site.conf\0\xef\xbb\xbf%s' $'Mode = "fix" # c\r\naction.shm-space=refuse
        audit_users=a* 7\nwarn_programs=/bin/[ab]\nallow_override=\xc2\xa0no' >settings/file
    printf '\xff\n\e"\0%0500d\xe2\x80\xa8' 0 >record/bytes
)
