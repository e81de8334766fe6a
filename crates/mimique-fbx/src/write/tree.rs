//! FBX's tree of nodes, and its binary encoding.

use std::io::{Cursor, Seek, Write};

use fbxcel::low::FbxVersion;
pub(super) use fbxcel::low::v7400::AttributeValue as Value;
use fbxcel::writer::v7400::binary::{FbxFooter, Result, Writer};
use glam::{DAffine3, DMat4, DVec3};

/// Autodesk's reader checks a file's identifier, time and footer against each other. These agree.
pub(super) const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
pub(super) const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();

const PROPERTIES: &str = "Properties70";

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub name: String,
    pub values: Vec<Value>,
    pub children: Vec<Node>,
}

/// A node of this name with these values.
macro_rules! node {
    ($name:expr $(, $value:expr)*) => {
        $crate::write::tree::Node {
            name: $name.into(),
            values: vec![$($crate::write::tree::Value::from($value)),*],
            children: Vec::new(),
        }
    };
}
pub(super) use node;

/// The kinds of property that we write, with their values.
#[derive(Clone, Copy)]
pub(super) enum Property<'a> {
    Int(i32),
    Enum(i32),
    Bool(bool),
    Double(f64),
    /// One that can be animated.
    Number(f64),
    Time(i64),
    Text(&'a str),
    Color([f32; 3]),
    Vector(DVec3),
    /// A part of a node's transform.
    Local(DVec3),
}

impl Property<'_> {
    fn named(self, name: &str) -> Node {
        match self {
            Self::Int(value) => node!("P", name, "int", "Integer", "", value),
            Self::Enum(value) => node!("P", name, "enum", "", "", value),
            Self::Bool(value) => node!("P", name, "bool", "", "", i32::from(value)),
            Self::Double(value) => node!("P", name, "double", "Number", "", value),
            Self::Number(value) => node!("P", name, "Number", "", "A", value),
            Self::Time(value) => node!("P", name, "KTime", "Time", "", value),
            Self::Text(value) => node!("P", name, "KString", "", "", value),
            Self::Color(color) => {
                let [red, green, blue] = color.map(f64::from);
                node!("P", name, "Color", "", "A", red, green, blue)
            }
            Self::Vector(v) => node!("P", name, "Vector", "", "A", v.x, v.y, v.z),
            Self::Local(v) => node!("P", name, name, "", "A", v.x, v.y, v.z),
        }
    }
}

/// The sixteen numbers of a matrix.
pub(super) fn numbers(transform: DAffine3) -> Vec<f64> {
    DMat4::from(transform).to_cols_array().into()
}

impl Node {
    pub fn with(mut self, children: impl IntoIterator<Item = Node>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn with_properties<'a>(
        mut self,
        all: impl IntoIterator<Item = (&'a str, Property<'a>)>,
    ) -> Self {
        self.child(PROPERTIES);
        all.into_iter().for_each(|(name, property)| self.set(name, property));
        self
    }

    pub fn text(&self, at: usize) -> &str {
        self.values.get(at).and_then(Value::get_string).unwrap_or_default()
    }

    pub fn id(&self, at: usize) -> Option<i64> {
        let value = self.values.get(at)?;
        value.get_i64().or(value.get_i32().map(i64::from))
    }

    /// The first child of this name, made if need be.
    pub fn child(&mut self, name: &str) -> &mut Node {
        let place =
            self.children.iter().position(|child| child.name == name).unwrap_or_else(|| {
                self.children.push(node!(name));
                self.children.len() - 1
            });
        &mut self.children[place]
    }

    /// Adds `child` in place of the first of its name.
    pub fn put(&mut self, child: Node) {
        let place = self.child(&child.name);
        *place = child;
    }

    pub fn set(&mut self, name: &str, property: Property) {
        let all = &mut self.child(PROPERTIES).children;
        match all.iter_mut().find(|own| own.text(0) == name) {
            Some(own) => *own = property.named(name),
            None => all.push(property.named(name)),
        }
    }

    pub fn unset(&mut self, name: &str) {
        self.child(PROPERTIES).children.retain(|own| own.text(0) != name);
    }

    fn encode_into<W: Write + Seek>(&self, writer: &mut Writer<W>) -> Result<()> {
        let mut out = writer.new_node(&self.name)?;
        for value in &self.values {
            match value {
                Value::Bool(value) => out.append_bool(*value),
                Value::I16(value) => out.append_i16(*value),
                Value::I32(value) => out.append_i32(*value),
                Value::I64(value) => out.append_i64(*value),
                Value::F32(value) => out.append_f32(*value),
                Value::F64(value) => out.append_f64(*value),
                Value::ArrBool(all) => out.append_arr_bool_from_iter(None, all.iter().copied()),
                Value::ArrI32(all) => out.append_arr_i32_from_iter(None, all.iter().copied()),
                Value::ArrI64(all) => out.append_arr_i64_from_iter(None, all.iter().copied()),
                Value::ArrF32(all) => out.append_arr_f32_from_iter(None, all.iter().copied()),
                Value::ArrF64(all) => out.append_arr_f64_from_iter(None, all.iter().copied()),
                Value::Binary(bytes) => out.append_binary_direct(bytes),
                Value::String(text) => out.append_string_direct(text),
            }?;
        }
        self.children.iter().try_for_each(|child| child.encode_into(writer))?;
        writer.close_node()
    }

    /// The file whose top nodes are this one's children, as FBX 7.5 if `is_wide` and else 7.4.
    pub fn encode(&self, is_wide: bool) -> Result<Vec<u8>> {
        let version = if is_wide { FbxVersion::V7_5 } else { FbxVersion::V7_4 };
        let mut writer = Writer::new(Cursor::new(Vec::new()), version)?;
        self.children.iter().try_for_each(|child| child.encode_into(&mut writer))?;
        let footer = FbxFooter { unknown1: Some(&FOOTER_ID), ..Default::default() };
        writer.finalize(&footer).map(Cursor::into_inner)
    }
}
