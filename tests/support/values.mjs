// Converts between a runtime's values and plain ones, which can pass between processes.

function mapTensors(values, convert) {
  const visit = (value) => {
    if (Array.isArray(value)) return value.map(visit);
    return value?.dims ? convert(value) : value;
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, visit(value)]));
}

export function toFeeds(inputs, Tensor) {
  return mapTensors(inputs, ({ type, data, dims }) => new Tensor(type, data, dims));
}

export function toPlain(outputs) {
  return mapTensors(outputs, ({ type, data, dims }) => ({ type, data, dims }));
}
