// Prints what pixiv's three-vrm reads in a VRM Animation, as JSON.
const fs = require("fs");
const { pathToFileURL } = require("url");

// Both packages are loaded as modules, which NODE_PATH doesn't reach by itself.
const root = require.resolve("@pixiv/three-vrm-animation").replace(/@pixiv.*/, "");
const load = (file) => import(pathToFileURL(root + file));

async function main() {
  const { GLTFLoader } = await load("three/examples/jsm/loaders/GLTFLoader.js");
  const vrm = await load("@pixiv/three-vrm-animation/lib/three-vrm-animation.module.js");
  const loader = new GLTFLoader().register((parser) => new vrm.VRMAnimationLoaderPlugin(parser));
  const gltf = await loader.parseAsync(new Uint8Array(fs.readFileSync(process.argv[2])).buffer, "");
  const [{ duration, expressionTracks, humanoidTracks, lookAtTrack }] = gltf.userData.vrmAnimations;
  const values = (tracks) => Object.fromEntries([...tracks].map(([n, t]) => [n, [...t.values]]));
  const [preset, custom] = [expressionTracks.preset, expressionTracks.custom].map(values);
  const lookAt = lookAtTrack && [...lookAtTrack.values];
  console.log(JSON.stringify({ duration, preset, custom, lookAt, bones: values(humanoidTracks.rotation) }));
}

main();
