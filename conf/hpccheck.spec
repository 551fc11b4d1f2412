# Slurm loads a plugin only if it was built for the same major.minor, such as 22.05. Where Slurm's
# headers are not yet installed, as in mock, name it: --define 'slurm_release 24.11'.
%{!?slurm_release:%global slurm_release %(n=$(echo SLURM_VERSION_NUMBER | cpp -P -imacros slurm/slurm_version.h); printf %%d.%%02d $((n >> 16)) $((n >> 8 & 255)))}

Name:           hpccheck
Version:        0.2.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Slurm plugin that checks MPI launches before their tasks start
License:        Not yet declared
Packager:       Hpccheck maintainers <maintainers@users.noreply.hpccheck.example>
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig
BuildRequires:  hwloc-devel json-c-devel rdma-core-devel
BuildRequires:  slurm-devel >= %{slurm_release}, slurm-devel < %{slurm_release}.9999
%ifarch x86_64
BuildRequires:  libpsm2-devel
%endif
Requires:       slurm >= %{slurm_release}, slurm < %{slurm_release}.9999
Recommends:     hwloc-libs libibverbs
Suggests:       libpsm2

%description
hpccheck looks at each job step for a PMI type that its MPI cannot speak, too
little locked memory, too few PSM2 endpoints and similar faults. It repairs
the launch where that is safe, and otherwise stops it with the cause and the
cure.

This build is for Slurm %{slurm_release}. Installing it does not enable the plugin:
see spank_hpccheck(8).

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete

%files
%{_bindir}/hpccheck
%{_libdir}/slurm/spank_hpccheck.so
%{_libexecdir}/hpccheck/
%{_datadir}/hpccheck/
%{_datadir}/bash-completion/completions/hpccheck
%{_mandir}/man?/*hpccheck*
%doc %{_docdir}/%{name}/
