Name:           profmux
Version:        1.1.0
Release:        1%{?dist}
Summary:        One front door to every profiler
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make python3
BuildRequires:  pkgconfig(inih) pkgconfig(libcjson) pkgconfig(libdw) pkgconfig(libelf)
BuildRequires:  pkgconfig(zlib) binutils-devel libcsv-devel libpfm-devel opencl-headers
BuildRequires:  pkgconfig(capstone) pkgconfig(libmicrohttpd) pkgconfig(sqlite3) pkgconfig(uchardet)
Recommends:     %{name}-native %{name}-export %{name}-tools

%global plugindir %{_libdir}/%{name}
%global __provides_exclude_from ^%{plugindir}/

%description
profmux runs a profiler, stores what it measured, and ranks, compares and
exports it the same way for every profiler. This package has the core, the
command line, the MCP and JSON-lines servers, the reports, the comparisons and
the self-test.

%package devel
Summary:        Plugin SDK of profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       libcsv-devel pkgconfig(uchardet)

%description devel
The headers, the library, the pkg-config file and two example plugins.

%package native
Summary:        Sampling profiler for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}
Recommends:     libpfm
Suggests:       elfutils-debuginfod-client

%description native
This package has the default backend, which samples CPU time, waiting time and
hardware events, and needs no vendor tool.

%package export
Summary:        Output formats for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description export
This package writes results as pprof, speedscope, CSV, Markdown, HTML and SVG,
imports other profilers' files, and shows the cost of instructions.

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

%package tools
Summary:        perf, callgrind and recipe backends for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description tools
This package drives Linux perf, valgrind's callgrind, heaptrack, py-spy, and
any profiler that a section of an INI file describes.

%package mcp-http
Summary:        MCP over HTTP for profmux
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description mcp-http
This package serves the Model Context Protocol over HTTP, on loopback.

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
%{plugindir}/check.so
%{plugindir}/cli.so
%{plugindir}/compare.so
%{plugindir}/json-lines.so
%{plugindir}/mcp.so
%{plugindir}/measure.so
%{plugindir}/reports.so
%{plugindir}/results.so
%{plugindir}/selftest*
%{_datadir}/bash-completion/completions/profmux
%{_datadir}/zsh/site-functions/_profmux
%{_mandir}/man1/profmux.1*
%{_mandir}/man5/profmux.ini.5*

%files devel
%{_includedir}/profmux
%{_libdir}/libprofmux-sdk.a
%{_libdir}/pkgconfig/profmux-plugin.pc
%{_datadir}/profmux
%{_mandir}/man3/profmux-plugin.3*

%files native
%{plugindir}/native*

%files export
%{plugindir}/annotate.so
%{plugindir}/export*
%{plugindir}/import.so

%files uprof
%{plugindir}/uprof*

%files vtune
%{plugindir}/vtune*

%files amd-gpu
%{plugindir}/amd-gpu*

%files opencl
%{plugindir}/opencl*

%files tools
%{plugindir}/callgrind.so
%{plugindir}/perf.so
%{plugindir}/recipes.so

%files mcp-http
%{plugindir}/mcp-http.so
