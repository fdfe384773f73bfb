//! std's hash map and set with another default hasher.
//!
//! A type alias would lack `new`, so each is a wrapper that dereferences to std's.

use std::collections::{self as real, hash_map, hash_set};
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::ops::{BitAnd, BitOr, BitXor, Deref, DerefMut, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::hash_map::RandomState;

/// Defines the wrapper, and passes on to std's type whatever `Deref` does not.
macro_rules! wrapper {
    ($name:ident<$($item:ident),+>, $element:ty, $module:ident) => {
        #[doc = concat!("Stands in for [`std::collections::", stringify!($name), "`].")]
        #[derive(Clone)]
        pub struct $name<$($item),+, S = RandomState>(real::$name<$($item),+, S>);

        impl<$($item),+> $name<$($item),+> {
            /// An empty one.
            #[must_use]
            pub fn new() -> Self {
                Self::default()
            }

            /// An empty one with room for `capacity` elements.
            #[must_use]
            pub fn with_capacity(capacity: usize) -> Self {
                Self::with_capacity_and_hasher(capacity, RandomState::new())
            }
        }

        impl<$($item),+, S> $name<$($item),+, S> {
            /// An empty one that uses `hasher`.
            pub const fn with_hasher(hasher: S) -> Self {
                $name(real::$name::with_hasher(hasher))
            }

            /// An empty one that uses `hasher`, with room for `capacity` elements.
            pub fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
                $name(real::$name::with_capacity_and_hasher(capacity, hasher))
            }
        }

        impl<$($item),+, S> Deref for $name<$($item),+, S> {
            type Target = real::$name<$($item),+, S>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<$($item),+, S> DerefMut for $name<$($item),+, S> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        impl<$($item),+, S: Default> Default for $name<$($item),+, S> {
            fn default() -> Self {
                Self::with_hasher(S::default())
            }
        }

        impl<$($item: fmt::Debug),+, S> fmt::Debug for $name<$($item),+, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<$($item: PartialEq),+, S: BuildHasher> PartialEq for $name<$($item),+, S>
        where
            K: Eq + Hash,
        {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<$($item: Eq),+, S: BuildHasher> Eq for $name<$($item),+, S> where K: Hash {}

        impl<$($item),+, S, Element> Extend<Element> for $name<$($item),+, S>
        where
            real::$name<$($item),+, S>: Extend<Element>,
        {
            fn extend<I: IntoIterator<Item = Element>>(&mut self, elements: I) {
                self.0.extend(elements);
            }
        }

        impl<$($item),+, S: BuildHasher + Default> FromIterator<$element> for $name<$($item),+, S>
        where
            K: Eq + Hash,
        {
            fn from_iter<I: IntoIterator<Item = $element>>(elements: I) -> Self {
                $name(elements.into_iter().collect())
            }
        }

        impl<$($item),+, const N: usize> From<[$element; N]> for $name<$($item),+>
        where
            K: Eq + Hash,
        {
            fn from(elements: [$element; N]) -> Self {
                elements.into_iter().collect()
            }
        }

        impl<$($item),+, S> IntoIterator for $name<$($item),+, S> {
            type Item = $element;
            type IntoIter = $module::IntoIter<$($item),+>;

            fn into_iter(self) -> Self::IntoIter {
                self.0.into_iter()
            }
        }

        impl<'a, $($item),+, S> IntoIterator for &'a $name<$($item),+, S> {
            type Item = <Self::IntoIter as Iterator>::Item;
            type IntoIter = $module::Iter<'a, $($item),+>;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        impl<$($item: Serialize),+, S> Serialize for $name<$($item),+, S> {
            fn serialize<To: Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
                self.0.serialize(to)
            }
        }

        impl<'de, $($item),+, S> Deserialize<'de> for $name<$($item),+, S>
        where
            real::$name<$($item),+, S>: Deserialize<'de>,
        {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(source).map($name)
            }
        }
    };
}

wrapper!(HashMap<K, V>, (K, V), hash_map);
wrapper!(HashSet<K>, K, hash_set);

impl<K, V, S> HashMap<K, V, S> {
    /// Returns the keys.
    pub fn into_keys(self) -> hash_map::IntoKeys<K, V> {
        self.0.into_keys()
    }

    /// Returns the values.
    pub fn into_values(self) -> hash_map::IntoValues<K, V> {
        self.0.into_values()
    }
}

impl<'a, K, V, S> IntoIterator for &'a mut HashMap<K, V, S> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = hash_map::IterMut<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

macro_rules! set_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<K: Eq + Hash + Clone, S: BuildHasher + Default> $operator for &HashSet<K, S> {
            type Output = HashSet<K, S>;

            fn $method(self, other: Self) -> HashSet<K, S> {
                HashSet((&self.0).$method(&other.0))
            }
        }
    )*};
}

set_operators!(BitAnd bitand, BitOr bitor, BitXor bitxor, Sub sub);
