// Usage: node examples/server/server.mjs <folder of Xenova/all-MiniLM-L6-v2>/onnx/model.onnx [port]
// An embedding service. SIGHUP makes it load the model again, and SIGTERM ends it in good order.
import * as isonnx from 'isonnx';
import { makeService } from './service.mjs';

const [model, port = '8080'] = process.argv.slice(2);
if (!model) {
  console.error('usage: server.mjs <folder with tokenizer.json>/onnx/<model> [port]');
  process.exit(2);
}

const { app, encoder } = await makeService(isonnx, model);
process.on('SIGHUP', () => {
  encoder.load().then(
    () => console.log('The model has been loaded again.'),
    (error) => console.error(`The old model stays: ${error.message}`),
  );
});
process.once('SIGTERM', () => void app.close());
console.log(await app.listen({ port: Number(port), host: '127.0.0.1' }));
