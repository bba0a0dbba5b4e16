//! Macros with the syntax of `format!`, in which `{OPT_LIVE_TIME}` and the like name options.

/// Builds a [`Message`](super::Message).
#[doc(hidden)]
#[macro_export]
macro_rules! __message {
    ($($format:tt)+) => {{
        #[allow(unused_imports)]
        use $crate::error::placeholders::*;
        $crate::error::Message::from_arguments(format_args!($($format)+))
    }};
}

/// Builds an [`Error`](super::Error). The kind is `InvalidInput`, unless `LimitExceeded:` or
/// `Device:` precedes the format string.
#[doc(hidden)]
#[macro_export]
macro_rules! __format_error {
    ($kind:ident: $($format:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind($crate::error::message!($($format)+)))
    };
    ($($format:tt)+) => { $crate::error::format_error!(InvalidInput: $($format)+) };
}

/// Returns the error that [`format_error!`] builds.
#[doc(hidden)]
#[macro_export]
macro_rules! __bail {
    ($($error:tt)+) => { return Err($crate::error::format_error!($($error)+)) };
}

/// Calls [`bail!`] unless the condition is true.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::error::bail!($($error)+),
        }
    };
}

#[doc(inline)]
pub use {
    __bail as bail, __ensure as ensure, __format_error as format_error, __message as message,
};
