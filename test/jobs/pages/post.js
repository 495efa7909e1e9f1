export const post = (name, body) =>
  fetch(`/api/${name}`, { method: 'POST', body: JSON.stringify(body) }).then((reply) => reply.json());
