//! The switches with which a material's shaders are compiled.

use std::ops::BitOr;

/// A set of switches. Each is a constant of the same name in WGSL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Features(u32);

macro_rules! switches {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        impl Features {
            $(pub const $name: Self = Self(1 << Bit::$name as u32);)*

            /// Their declarations in WGSL.
            pub fn constants(self) -> String {
                [$(format!("const {} = {};", stringify!($name), self.has(Self::$name))),*].concat()
            }
        }
    };
}

switches! {
    COLOR_MAP FINISH_MAP NORMAL_MAP OCCLUSION_MAP EMISSIVE_MAP HEIGHT_MAP OWN_MAP
    CUT ONE_SIDED UNLIT TOON EYE PORES WRINKLES CLAY PAINTED FUR HE_TORRANCE ENCODE
}

impl Features {
    /// The switch of each of a material's maps, in the order of their bindings.
    pub const MAPS: [Self; 8] = [
        Self::COLOR_MAP,
        Self::FINISH_MAP,
        Self::NORMAL_MAP,
        Self::OCCLUSION_MAP,
        Self::EMISSIVE_MAP,
        Self::HEIGHT_MAP,
        Self::OWN_MAP,
        Self::PORES,
    ];

    pub fn has(self, switch: Self) -> bool {
        self.0 & switch.0 != 0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }

    /// Only those among `kept`, so that materials which differ in others share a pipeline.
    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }
}

impl BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
