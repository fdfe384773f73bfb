//! Without the simulator, the look-alikes that the engine uses are std's very types.

use std::any::TypeId;

/// A build of the whole workspace turns the simulator on, and only then is there a
/// `pinfall::Machine` to hide this one.
fn has_simulator() -> bool {
    struct Machine;
    let ours = TypeId::of::<Machine>();
    {
        #[allow(unused_imports, reason = "it is used only with the simulator")]
        use pinfall::*;
        TypeId::of::<Machine>() != ours
    }
}

macro_rules! assert_are_stds {
    ($($($segment:ident)::+ $(<$parameter:ty>)?),+ $(,)?) => {$(
        assert_eq!(
            TypeId::of::<pinfall::$($segment)::+ $(<$parameter>)?>(),
            TypeId::of::<std::$($segment)::+ $(<$parameter>)?>(),
            stringify!($($segment)::+),
        );
    )+};
}

#[test]
fn the_look_alikes_are_stds_own_types() {
    if has_simulator() {
        return;
    }
    assert_are_stds!(
        sync::Arc<u8>,
        sync::Condvar,
        sync::Mutex<u8>,
        sync::RwLock<u8>,
        sync::atomic::AtomicBool,
        sync::atomic::AtomicU32,
        sync::atomic::AtomicU64,
        thread::Builder,
        thread::JoinHandle<u8>,
        thread::Thread,
        time::Instant,
        time::SystemTime,
        fs::File,
        fs::OpenOptions,
    );
}
