// A page is {text, page, send}: its text, the server's id for it, and the way to send it again.

export const model = await (await fetch("api/model")).json();

async function post(path, body) {
  const isFile = body instanceof File;
  const data = isFile ? body : new Blob([JSON.stringify(body)]);
  if (data.size > model.max_bytes) {
    throw new Error(`${isFile ? body.name : "The text"} is over the limit of ${model.max_bytes / 1e6} MB.`);
  }
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: data })
    .catch(() => Promise.reject(new Error("The server did not answer.")));
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

async function sent(send) {
  return { ...(await send()), send };
}

export const fetchTitle = (wikipedia) => sent(() => post("api/pages", { wikipedia }));

// Of several files, those that cannot be read are named in `skipped`.
export const sendFiles = (files) => sent(async () => {
  const sendOne = (file) => post(`api/pages?name=${encodeURIComponent(file.name)}`, file);
  if (files.length === 1) return sendOne(files[0]);
  const results = await Promise.allSettled(files.map(sendOne));
  const pages = results.filter(({ value }) => value).map(({ value }) => value.page);
  const skipped = results.filter(({ reason }) => reason).map(({ reason }) => reason.message).join("; ");
  if (!pages.length) throw new Error(skipped);
  return { ...(await post("api/pages", { pages })), skipped };
});

export async function ask(question, { page, text, send }) {
  const body = { question, top_k: 3 };
  // A file is sent again as a file: its bare text would have lost its headings and page numbers.
  const afresh = async () => post("api/ask", send ? { ...body, page: (await send()).page } : { ...body, text });
  const again = (error) => (error.status === 404 ? afresh() : Promise.reject(error));
  return page ? post("api/ask", { ...body, page }).catch(again) : afresh();
}
