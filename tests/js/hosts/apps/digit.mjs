// An application for a bundler.
import { InferenceSession, Tensor } from 'isonnx';

async function readDigit() {
  const { data, dims } = await (await fetch('/digits/sample.json')).json();
  const session = await InferenceSession.create('/digits/model.onnx');
  const { probabilities } = await session.run({ image: new Tensor('float32', data, dims) });
  return probabilities.data.indexOf(Math.max(...probabilities.data));
}

globalThis.result = readDigit();
