# SPDX-License-Identifier: MIT
# The scripts call systemd's own commands, whose macros only some builders have.

# It would lose what the library defines in assembly.
%global _lto_cflags %{nil}
%global debug_package %{nil}
%global _build_id_links none
# One layout serves every system: the command finds the rest in ../lib. The linkers look there too.
%global own_libdir %{_prefix}/lib
# A front is no driver for others to depend on, and its own driver is found when it runs.
%global __provides_exclude_from ^%{own_libdir}/gpuprintf/
%global __requires_exclude ^lib(cuda|ze_intel)
%global units gpuprintfd.socket gpuprintfd.service
# With this installation, and not another.
%global enabled [ "$(readlink %{own_libdir}/gpuprintf-enabled/bin/gpuprintf)" = %{_bindir}/gpuprintf ]
%global dkms_setup %{_datadir}/gpuprintf-dkms/dkms-setup
%global about %{expand:
gpuprintf carries printf output from GPU kernels to the terminal, to files and
to the journal, while the kernel runs and without losing lines.
}

Name:           gpuprintf
Version:        0.2.0
Release:        1%{?dist}
Summary:        System-wide GPU printf logging
License:        MIT
Group:          Development/Tools
URL:            https://gpuprintf.example
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  clang gcc gcc-c++ libstdc++-static make opencl-headers
BuildRequires:  spirv-headers-devel vulkan-headers
BuildRequires:  pkgconfig(libcap) pkgconfig(libdrm_amdgpu) pkgconfig(libelf) pkgconfig(liblz4)
BuildRequires:  pkgconfig(libseccomp) pkgconfig(libsystemd) >= 248 pkgconfig(libzstd)
Requires:       %{name}-libs%{?_isa} = %{version}
Requires:       systemd-udev
Requires(post): systemd
Requires(preun): systemd
Requires(postun): systemd
Recommends:     %{name}-dkms = %{version}

%description %{about}
This package has gpuprintfd, which serves the journal, and the gpuprintf
command, which runs programs and reads their lines.

%package dkms
Summary:        Kernel module source for gpuprintf
License:        GPL-2.0-only OR MIT
Group:          System/Kernel
BuildArch:      noarch
Requires:       dkms
Requires(preun): dkms

%description dkms %{about}
This package builds the kernel module with DKMS. The module keeps a program's
lines until the daemon has read them, even if both have died. Without it,
programs reach the daemon through its socket. It also leaves the headers and
symbols that another driver needs to log through it.

%package libs
Summary:        Shared library of gpuprintf
Group:          System/Libraries
# Loaded when needed, where there are no static ones to build in
Requires:       liblz4.so.1()(64bit) libzstd.so.1()(64bit)

%description libs %{about}
This package has the library, the guardian that it starts, and its plug-ins.

%package devel
Summary:        Development files for gpuprintf
Group:          Development/Libraries
Requires:       %{name}-libs%{?_isa} = %{version}

%description devel %{about}
This package has the headers for host and device code, and the pkg-config and
CMake files.

%prep
%setup -q

%build
%make_build NVCC= CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags} -Wl,--hash-style=both"

%install
%make_install PREFIX=%{_prefix} NVCC= MODULE=yes
rm -r %{buildroot}%{_datadir}/gpuprintf
find %{buildroot}%{own_libdir} -type f -regex '.*[.]so[.0-9]*' -exec chmod 755 {} +
find %{buildroot}%{_bindir} %{buildroot}%{own_libdir} -type f -executable -exec strip {} +
gzip -9n %{buildroot}%{_mandir}/*/*

mkdir -p %{buildroot}%{_libdir}
mv %{buildroot}%{own_libdir}/pkgconfig %{buildroot}%{_libdir}

# The guides link to each other and to the examples.
mkdir guides
tar -cC docs --exclude=./man . | tar -xC guides
find examples -name Build.mk -delete

%check
%{buildroot}%{_bindir}/gpuprintf --version

%post
systemd-sysusers gpuprintf.conf || :
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    # If the module was loaded first, its devices were made before their owner and rule existed.
    udevadm control --reload || :
    udevadm trigger --settle --subsystem-match=misc --sysname-match='gpuprintf*' || :
fi
if [ "$1" = 1 ]; then
    systemctl -q enable %{units} || :
    [ ! -d /run/systemd/system ] || systemctl start %{units} || :
fi
if %{enabled}; then
    %{_bindir}/gpuprintf enable --refresh || :
fi

%preun
if [ "$1" = 0 ]; then
    ! %{enabled} || %{_bindir}/gpuprintf disable || exit
    [ ! -d /run/systemd/system ] || systemctl stop %{units} || :
    systemctl -q disable %{units} || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    # A restart keeps the rings in the descriptor store. The socket stays up.
    [ "$1" = 0 ] || systemctl try-restart gpuprintfd.service || :
fi
if [ "$1" = 0 ] && [ -d /run/gpuprintf ]; then
    find /run/gpuprintf -delete
fi
# The daemon was holding the module, if its package went first.
if [ "$1" = 0 ] && [ -d /sys/module/gpuprintf ] && ! modinfo gpuprintf >/dev/null 2>&1; then
    rmmod gpuprintf || :
fi

%preun dkms
[ "$1" = 0 ] && action=remove || action=upgrade
%{dkms_setup} $action %{version}

%postun dkms
if [ "$1" = 0 ] && [ -d /sys/module/gpuprintf ] && ! rmmod gpuprintf 2>/dev/null; then
    echo "gpuprintf: The module is in use, and stays loaded for now."
fi

# Last of all: in an upgrade, the old package's removal comes after the new one's installation.
%posttrans dkms
%{dkms_setup} add %{version} kernel-devel "dnf reinstall %{name}-dkms"

%post libs -p /sbin/ldconfig

%postun libs -p /sbin/ldconfig

%files
%license LICENSE
%doc guides examples
%dir %{_sysconfdir}/gpuprintf
%config(noreplace) %{_sysconfdir}/gpuprintf/gpuprintfd.conf
%{_bindir}/*
%{own_libdir}/systemd/system/*
%{own_libdir}/sysusers.d/*
%{own_libdir}/udev/rules.d/*
%{_datadir}/bash-completion/completions/*
%{_mandir}/man[1578]/*

%files dkms
%license LICENSE
%{own_libdir}/modules-load.d/*
%{_datadir}/gpuprintf-dkms
%{_mandir}/man4/*
%{_usrsrc}/%{name}-%{version}

%files libs
%license LICENSE
%{own_libdir}/gpuprintf
%{own_libdir}/lib*.so.*

%files devel
%{_includedir}/*
%{own_libdir}/cmake/gpuprintf
%{own_libdir}/lib*.so
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*

%changelog
* Mon Jan 04 2027 gpuprintf maintainers <maintainers@gpuprintf.example> - 0.2.0-1
- See CHANGELOG.md

* Thu Dec 31 2026 gpuprintf maintainers <maintainers@gpuprintf.example> - 0.1.0-1
- First release
