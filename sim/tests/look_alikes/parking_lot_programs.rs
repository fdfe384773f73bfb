use super::parking_lot::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockUpgradableReadGuard, RwLockWriteGuard,
};
use super::platform::thread;
use super::platform::time::{Duration, Instant};
use super::run;

const MOMENT: Duration = Duration::from_millis(2);

#[test]
fn a_wait_ends_only_when_notified_or_out_of_time() {
    run(|| {
        let (ready, changed) = (Mutex::new((false, 0)), Condvar::new());
        let mut guard = ready.lock();
        assert!(changed.wait_until(&mut guard, Instant::now() + MOMENT).timed_out());
        assert_eq!(changed.notify_all(), 0);
        thread::scope(|scope| {
            scope.spawn(|| {
                *MutexGuard::map(ready.lock(), |pair| &mut pair.0) = true;
                assert!(changed.notify_one());
            });
            changed.wait(&mut guard);
            assert!(guard.0);
        });
    });
}

#[test]
fn upgrades_and_downgrades_let_no_writer_in_between() {
    run(|| {
        let count = RwLock::new(0);
        let increment = || {
            drop(count.read());
            let reading = count.upgradable_read();
            let next = *reading + 1;
            let mut writing = RwLockUpgradableReadGuard::upgrade(reading);
            *writing = next;
            assert_eq!(*RwLockWriteGuard::downgrade(writing), next);
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(increment))));
        assert_eq!(count.into_inner(), 3);
    });
}

#[test]
fn a_writer_that_gives_up_lets_readers_in() {
    run(|| {
        let (table, mutex) = (RwLock::new(7), Mutex::new(()));
        let _held = (table.read(), mutex.lock());
        thread::scope(|scope| {
            scope.spawn(|| assert!(table.try_write_for(MOMENT).is_none()));
            scope.spawn(|| assert_eq!(*table.read(), 7));
            scope.spawn(|| assert!(mutex.try_lock().or(mutex.try_lock_for(MOMENT)).is_none()));
        });
    });
}
