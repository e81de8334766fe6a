//! Extracts skin from volumes and bakes detail maps.
