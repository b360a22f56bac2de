"use strict";

for (const link of document.querySelectorAll("[data-back]")) {
  link.addEventListener("click", event => {
    if (history.length > 1) {
      event.preventDefault();
      history.back();
    }
  });
}

for (const button of document.querySelectorAll("[data-ask]")) {
  button.addEventListener("click", event => {
    if (!confirm(button.dataset.ask)) event.preventDefault();
  });
}

for (const all of document.querySelectorAll("[data-all]")) {
  all.addEventListener("change", () => {
    for (const box of all.closest("table").querySelectorAll("tbody [type=checkbox]")) box.checked = all.checked;
  });
}

// follow shows a job's progress, and the page again when it has ended.
async function follow(form) {
  const bar = form.querySelector("progress"), words = form.querySelector("p");
  for (;;) {
    try {
      const response = await fetch(`/api/v1/jobs/${form.dataset.job}?wait=1`);
      const job = await response.json();
      if (!response.ok || (job.status !== "queued" && job.status !== "running")) return location.reload();
      const { task, done, total } = job.progress || {};
      if (done < total) bar.value = done / total;
      else bar.removeAttribute("value");
      if (job.status === "running" && !job.cancelling) {
        words.textContent = task && done !== total ? `${task}: ${done.toLocaleString("en")} ${form.dataset.rows}` : form.dataset.working;
      }
    } catch (error) {
      await new Promise(resolve => setTimeout(resolve, 2000)); // the server may be restarting
    }
  }
}

// send resolves to the server's answer. Only this older interface reports how far an upload has come.
function send(form, file, progress) {
  return new Promise(resolve => {
    const request = new XMLHttpRequest();
    request.open("PUT", `/api/v1/uploads/${form.elements.upload.value}/${encodeURIComponent(file.name)}`);
    request.setRequestHeader("X-CSRF-Token", form.elements.csrf.value);
    request.responseType = "json";
    request.upload.onprogress = event => progress(event.loaded);
    request.onloadend = () => resolve(request);
    request.send(file);
  });
}

async function upload(form, files) {
  const [drop, working, problem] = [".drop", ".working", "[role=alert]"].map(part => form.querySelector(part));
  const total = files.reduce((sum, file) => sum + file.size, 1);
  let done = 0;
  // Each attempt has a name of its own, so that the files of one that failed are no part of the next.
  form.elements.upload.value = crypto.getRandomValues(new Uint32Array(4)).join("");
  drop.hidden = problem.hidden = true;
  working.hidden = false;
  for (const file of files) {
    working.querySelector("p").textContent = file.name;
    const answer = await send(form, file, sent => { working.querySelector("progress").value = (done + sent) / total; });
    if (answer.status !== 201) {
      problem.textContent = `${file.name}: ${answer.response ? answer.response.faults[0].message : form.dataset.failed} ${form.dataset.discarded}`;
      drop.hidden = problem.hidden = false;
      working.hidden = true;
      return;
    }
    done += file.size;
  }
  form.submit();
}

const running = document.getElementById("running"), uploads = document.getElementById("upload");
if (running) follow(running);
if (uploads) {
  uploads.querySelector("[type=file]").addEventListener("change", event => {
    const files = [...event.target.files].filter(file => !file.name.startsWith("."));
    event.target.value = "";
    if (files.length > 0) upload(uploads, files);
  });
}
