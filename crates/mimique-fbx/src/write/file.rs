//! A file under edit: its objects, and the connections between them.

use std::collections::{BTreeMap, HashMap, HashSet};

use mimique_core::{Error, Result};

use super::tree::Property::{Double, Enum, Int, Text};
use super::tree::{CREATION_TIME, FILE_ID, Node, Value, node};

/// The sections of a file, in the order that readers expect.
const SECTIONS: [&str; 11] = [
    "FBXHeaderExtension",
    "FileId",
    "CreationTime",
    "Creator",
    "GlobalSettings",
    "Documents",
    "References",
    "Definitions",
    "Objects",
    "Connections",
    "Takes",
];

/// What parts an object's name from its class.
const SEPARATOR: &str = "\0\u{1}";

/// The identifier of an element of a scene that was loaded with its tree.
pub(super) fn id_of(element: &ufbx::Element) -> i64 {
    element.dom_node.as_ref().and_then(|node| node.values.first()).map_or(0, |id| id.value_int)
}

pub(super) fn label(name: &str, class: &str) -> String {
    format!("{}{SEPARATOR}{class}", name.replace('\0', "_"))
}

pub(super) struct File {
    /// Every section but the objects and the connections.
    pub root: Node,
    pub objects: Vec<Node>,
    connections: Vec<Node>,
    places: HashMap<i64, usize>,
    next_id: i64,
    is_wide: bool,
}

impl File {
    /// The file whose sections are the children of `root`, and whose `version` is 7200 or later.
    pub fn of(mut root: Node, version: u32) -> Self {
        let [objects, connections] =
            ["Objects", "Connections"].map(|name| std::mem::take(&mut root.child(name).children));
        let (places, is_wide) = (HashMap::new(), version >= 7500);
        let mut file = Self { root, objects, connections, places, next_id: 1_000_000, is_wide };
        file.index();
        file
    }

    /// A file with nothing in it, in centimetres with Y up.
    pub fn empty() -> Self {
        let stamp = [("Version", 1000), ("Year", 1970), ("Month", 1), ("Day", 1), ("Hour", 10)];
        let stamp =
            stamp.into_iter().chain(["Minute", "Second", "Millisecond"].map(|own| (own, 0)));
        let header = node!("FBXHeaderExtension").with([
            node!("FBXHeaderVersion", 1003),
            node!("FBXVersion", 7400),
            node!("EncryptionType", 0),
            node!("CreationTimeStamp").with(stamp.map(|(name, value)| node!(name, value))),
            node!("Creator", concat!("Mimique ", env!("CARGO_PKG_VERSION"))),
        ]);
        let settings = node!("GlobalSettings").with([node!("Version", 1000)]).with_properties([
            ("UpAxis", Int(1)),
            ("UpAxisSign", Int(1)),
            ("FrontAxis", Int(2)),
            ("FrontAxisSign", Int(1)),
            ("CoordAxis", Int(0)),
            ("CoordAxisSign", Int(1)),
            ("OriginalUpAxis", Int(1)),
            ("OriginalUpAxisSign", Int(1)),
            ("UnitScaleFactor", Double(1.0)),
            ("OriginalUnitScaleFactor", Double(1.0)),
            ("TimeMode", Enum(6)),
        ]);
        let document = node!("Document", 1_i64, "", "Scene")
            .with_properties([("ActiveAnimStackName", Text(""))])
            .with([node!("RootNode", 0_i64)]);
        let own = node!("ObjectType", "GlobalSettings").with([node!("Count", 1)]);
        let sections = [
            header,
            settings,
            node!("Documents").with([node!("Count", 1), document]),
            node!("References"),
            node!("Definitions").with([node!("Version", 100), node!("Count", 1), own]),
            node!("Takes").with([node!("Current", "")]),
        ];
        Self::of(Node::default().with(sections), 7400)
    }

    fn index(&mut self) {
        let ids = self.objects.iter().enumerate().filter_map(|(at, own)| Some((own.id(0)?, at)));
        self.places = ids.collect();
    }

    /// The node whose properties are the scene's own.
    pub fn scene_info(&mut self) -> &mut Node {
        let info = self.root.child("FBXHeaderExtension").child("SceneInfo");
        if info.values.is_empty() {
            *info = node!("SceneInfo", label("GlobalInfo", "SceneInfo"), "UserData")
                .with([node!("Type", "UserData"), node!("Version", 100)]);
        }
        info
    }

    /// Adds `object`, given its name, its class and its kind, and returns its identifier.
    pub fn add(&mut self, mut object: Node, [name, class, kind]: [&str; 3]) -> i64 {
        while self.places.contains_key(&self.next_id) {
            self.next_id += 1;
        }
        let id = self.next_id;
        self.next_id += 1;
        object.values = vec![id.into(), label(name, class).into(), kind.into()];
        self.places.insert(id, self.objects.len());
        self.objects.push(object);
        id
    }

    pub fn object(&mut self, id: i64) -> Option<&mut Node> {
        self.objects.get_mut(*self.places.get(&id)?)
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.connections.push(node!("C", "OO", child, parent));
    }

    pub fn connect_to(&mut self, child: i64, parent: i64, property: &str) {
        self.connections.push(node!("C", "OP", child, parent, property));
    }

    /// Removes these objects and their connections.
    pub fn remove(&mut self, ids: &HashSet<i64>) {
        let is_gone =
            |node: &Node, at: usize| node.id(at).is_some_and(|id| id != 0 && ids.contains(&id));
        self.objects.retain(|object| !is_gone(object, 0));
        self.connections.retain(|own| !is_gone(own, 1) && !is_gone(own, 2));
        self.index();
    }

    /// Removes every object whose node has one of these names.
    pub fn remove_all(&mut self, names: &[&str]) {
        let named = self.objects.iter().filter(|object| names.contains(&&*object.name));
        self.remove(&named.filter_map(|object| object.id(0)).collect());
    }

    /// Brings the counts of objects, which readers allocate by, up to date.
    fn count(&mut self) {
        let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
        self.objects.iter().for_each(|object| *counts.entry(&object.name).or_default() += 1);
        let definitions = self.root.child("Definitions");
        definitions.put(node!("Count", counts.values().sum::<i32>()));
        definitions
            .children
            .retain(|own| own.name != "ObjectType" || counts.contains_key(own.text(0)));
        for (name, count) in counts {
            match definitions.children.iter_mut().find(|own| own.text(0) == name) {
                Some(own) => own.put(node!("Count", count)),
                None => definitions
                    .children
                    .push(node!("ObjectType", name).with([node!("Count", count)])),
            }
        }
    }

    pub fn encode(&mut self) -> Result<Vec<u8>> {
        self.count();
        // Autodesk's reader needs every object to close a block, which one without children doesn't.
        for object in self.objects.iter_mut().filter(|object| object.children.is_empty()) {
            object.child("Properties70");
        }
        let header = self.root.child("FBXHeaderExtension");
        header.put(node!("FBXVersion", if self.is_wide { 7500 } else { 7400 }));
        let creator = header.child("Creator").text(0).to_owned();
        self.root.put(node!("FileId", Value::Binary(FILE_ID.into())));
        self.root.put(node!("CreationTime", CREATION_TIME));
        self.root.put(node!("Creator", creator));
        let rank = |section: &Node| SECTIONS.iter().position(|&name| name == section.name);
        self.root.children.sort_by_key(|section| rank(section).unwrap_or(SECTIONS.len()));
        self.exchange();
        let bytes = self.root.encode(self.is_wide);
        self.exchange();
        let advice = "write a shorter clip, or one at a lower rate";
        bytes.map_err(|cause| Error::input(format!("FBX can't hold it: {cause}"), advice))
    }

    /// Puts the objects and connections in their sections, or takes them out again.
    fn exchange(&mut self) {
        std::mem::swap(&mut self.root.child("Objects").children, &mut self.objects);
        std::mem::swap(&mut self.root.child("Connections").children, &mut self.connections);
    }
}
