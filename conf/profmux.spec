Name:           profmux
Version:        1.0.0
Release:        1%{?dist}
Summary:        One front door to every profiler
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make python3
BuildRequires:  pkgconfig(inih) pkgconfig(libcjson) pkgconfig(libdw) pkgconfig(libelf)
BuildRequires:  pkgconfig(zlib) binutils-devel libcsv-devel libpfm-devel opencl-headers
Recommends:     %{name}-native %{name}-export

%global plugindir %{_libdir}/%{name}
%global __provides_exclude_from ^%{plugindir}/

%description
profmux runs a profiler, stores what it measured, and ranks, compares and
exports it the same way for every profiler. This package has the core, the
command line, the MCP and JSON-lines servers, the backend for Linux perf and
the self-test.

%package devel
Summary:        Plugin SDK of profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The headers, the pkg-config file and two example plugins.

%package native
Summary:        Sampling profiler for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}
Recommends:     libpfm
Suggests:       elfutils-debuginfod-client

%description native
This package has the default backend, which samples CPU time and hardware
events through the kernel's perf events and needs no vendor tool.

%package export
Summary:        Output formats for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description export
This package writes results as pprof, speedscope, CSV, Markdown, HTML and SVG,
and imports pprof files and folded stacks.

%package uprof
Summary:        AMD uProf backends for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description uprof
This package drives AMD uProf, imports its reports, and has a mock and a
replay of it. AMD uProf itself is installed separately.

%package vtune
Summary:        Intel VTune backend for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description vtune
This package drives Intel VTune and imports its reports. VTune itself is
installed separately.

%package amd-gpu
Summary:        AMD GPU backend for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description amd-gpu
This package drives AMD's GPU profilers and imports their reports. The
profilers themselves are installed separately.

%package opencl
Summary:        OpenCL backend for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description opencl
This package traces the API calls, kernels and transfers of OpenCL programs.

%prep
%setup -q

%build
%configure
%make_build

%install
%make_install
# Under /usr there is no path for a module to set.
rm -r %{buildroot}%{_datadir}/%{name}/modulefiles

%files
%license LICENSE
%doc README.md docs
%config(noreplace) %{_sysconfdir}/profmux.ini
%{_bindir}/profmux
%dir %{plugindir}
%{plugindir}/cli.so
%{plugindir}/json-lines.so
%{plugindir}/mcp.so
%{plugindir}/perf.so
%{plugindir}/selftest*
%{_datadir}/bash-completion/completions/profmux
%{_datadir}/zsh/site-functions/_profmux
%{_mandir}/man1/profmux.1*
%{_mandir}/man5/profmux.ini.5*

%files devel
%{_includedir}/profmux
%{_libdir}/pkgconfig/profmux-plugin.pc
%{_datadir}/profmux
%{_mandir}/man3/profmux-plugin.3*

%files native
%{plugindir}/native*

%files export
%{plugindir}/export*

%files uprof
%{plugindir}/uprof*

%files vtune
%{plugindir}/vtune*

%files amd-gpu
%{plugindir}/amd-gpu*

%files opencl
%{plugindir}/opencl*
