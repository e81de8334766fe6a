//! Reads and writes Alembic polygon-mesh caches.
