import * as isonnx from '/dist/web.mjs';
import { fingerprintCases } from './golden.mjs';

const readBytes = async (name) =>
  new Uint8Array(await (await fetch(`/data/${name}`)).arrayBuffer());

export default await fingerprintCases(isonnx, readBytes);
