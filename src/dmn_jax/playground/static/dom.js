// Whatever comes from a page, a question or the server enters the document as text nodes only.

export const $ = (id) => document.getElementById(id);

export function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[children].flat());
  return node;
}

export function onSubmit(form, handle) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}
