//! Which of the program's variables a shell gets. The model can read them all.

use std::{env, ffi::OsStr};

use crate::Provider;

/// Whole names, since a prefix such as `CARGO_` or `LC_` would let a token through.
const ORDINARY: &str = "\
    PATH HOME USER LOGNAME SHELL TERM TMPDIR TMP TEMP TZ TZDIR PWD MANPATH \
    XDG_CACHE_HOME XDG_CONFIG_DIRS XDG_CONFIG_HOME XDG_DATA_DIRS XDG_DATA_HOME XDG_STATE_HOME \
    LANG LANGUAGE LOCALE_ARCHIVE LC_ALL LC_ADDRESS LC_COLLATE LC_CTYPE LC_IDENTIFICATION LC_MEASUREMENT \
    LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC LC_PAPER LC_TELEPHONE LC_TIME NO_COLOR \
    CC CXX CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH \
    DEVELOPER_DIR SDKROOT HOMEBREW_PREFIX NIX_PATH NIX_PROFILES ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR \
    CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT GOPATH GOBIN GOCACHE GOMODCACHE \
    JAVA_HOME CLASSPATH MAVEN_HOME M2_HOME GRADLE_HOME GRADLE_USER_HOME SDKMAN_DIR ANDROID_HOME \
    ANDROID_SDK_ROOT DOTNET_ROOT CUDA_HOME CUDA_PATH GEM_HOME GEM_PATH RBENV_ROOT PERL5LIB \
    PYTHONHOME PYTHONPATH VIRTUAL_ENV PYENV_ROOT CONDA_PREFIX CONDA_DEFAULT_ENV MAMBA_ROOT_PREFIX \
    NODE_PATH NVM_DIR NPM_CONFIG_PREFIX PNPM_HOME VOLTA_HOME BUN_INSTALL DENO_DIR \
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
    GIT_SSL_CAINFO NO_PROXY \
    ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA MSYSTEM \
    NUMBER_OF_PROCESSORS OS PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) \
    PROGRAMW6432 PSMODULEPATH SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR";

/// These pass unless the address holds a login.
const PROXIES: &str = "HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY";

#[derive(Default)]
pub(super) struct Environment {
    pub(super) passed: Vec<String>,
    pub(super) hidden: Vec<String>,
}

impl Environment {
    /// The providers' keys are always named, since a workspace elsewhere may have its own.
    pub(super) fn names_to_hide(&self) -> Vec<String> {
        let unlisted = env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?;
            (!is_ordinary(&name, &value)).then_some(name)
        });
        let keys = Provider::all().flat_map(|provider| provider.facts().key_variables());
        let names = unlisted.chain(keys.map(String::from));
        let names = names.filter(|name| !self.is_passed(name));
        names.chain(self.hidden.iter().cloned()).collect()
    }

    fn is_passed(&self, name: &str) -> bool {
        let is_same = |passed: &String| {
            passed == name || (cfg!(windows) && passed.eq_ignore_ascii_case(name))
        };
        self.passed.iter().any(is_same)
    }
}

fn is_ordinary(name: &str, value: &OsStr) -> bool {
    let is_in = |list: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(name));
    let has_login = || value.to_string_lossy().contains(['@', '?']);
    is_in(ORDINARY) || (is_in(PROXIES) && !has_login()) || is_tree_tag(name, value)
}

/// A `ProcessTree` around this program finds the shell's processes by its tag.
fn is_tree_tag(name: &str, value: &OsStr) -> bool {
    let id = name.rsplit('_').next().unwrap_or_default();
    value == "1" && uuid::Uuid::try_parse(id).is_ok()
}
