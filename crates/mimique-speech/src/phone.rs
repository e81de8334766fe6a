//! The sounds of speech.

use std::fmt;

macro_rules! phones {
    ($($phone:ident)*) => {
        /// A phone of the CMU dictionary's ARPAbet, or a pause.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Phone {
            $(#[doc = concat!("`", stringify!($phone), "`")] $phone,)*
        }

        impl Phone {
            /// All of them, in the order of their numbers.
            pub const ALL: [Self; 40] = [$(Self::$phone),*];

            /// Its ARPAbet name.
            pub fn name(self) -> &'static str {
                [$(stringify!($phone)),*][self as usize]
            }
        }
    };
}

phones!(AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG
    OW OY P R S SH T TH UH UW V W Y Z ZH SIL);

impl Phone {
    /// The phone with this ARPAbet name, in either case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phone| phone.name().eq_ignore_ascii_case(name))
    }

    /// Whether it is a vowel or a diphthong.
    pub fn is_vowel(self) -> bool {
        self.name().starts_with(['A', 'E', 'I', 'O', 'U'])
    }

    /// Whether both lips shut for it.
    pub fn is_bilabial(self) -> bool {
        matches!(self, Self::P | Self::B | Self::M)
    }

    /// Whether the lower lip meets the upper teeth for it.
    pub fn is_labiodental(self) -> bool {
        matches!(self, Self::F | Self::V)
    }
}

impl fmt::Display for Phone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A phone of a pronunciation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sound {
    /// The phone.
    pub phone: Phone,
    /// Whether a vowel is stressed, where that is known.
    pub stressed: Option<bool>,
}

impl From<Phone> for Sound {
    fn from(phone: Phone) -> Self {
        Self { phone, stressed: None }
    }
}
