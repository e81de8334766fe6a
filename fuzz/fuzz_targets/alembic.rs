//! Alembic caches.
#![no_main]

use mimique_core::Warnings;
use mimique_fuzz::{file, use_moving};

mimique_fuzz::target!(|bytes: &[u8]| {
    let path = file("take.abc", bytes);
    if let Ok(moving) = mimique_alembic::open(&path, &Default::default(), &mut Warnings::new()) {
        use_moving(moving, &path);
    }
});
