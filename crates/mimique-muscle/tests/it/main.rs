//! Muscle rigs, built small from the macaque and from the ICT rig.

mod atlas;
mod building;
mod characters;
mod editing;
mod model;
mod solving;
mod support;
