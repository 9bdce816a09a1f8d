// Project files. They are packed here, so work can be saved without the server.

import { config, newId } from "../model/config.js";
import { downloadZip } from "../vendor/client-zip.js";
import { unzip } from "../vendor/unzipit.js";
import { checkSize, post, Refusal, upload } from "./server.js";

const RECORD_NAME = "project.json";

/** @param {Job} job @param {Map<string, Blob>} files */
export function packProject(job, files) {
  const photos = [...new Set(job.photos.map(({ file }) => file))].map((name) => ({
    name,
    input: files.get(name),
  }));
  return downloadZip([{ name: RECORD_NAME, input: JSON.stringify(job) }, ...photos]).blob();
}

/** A record of any version, which the server checks and brings up to date. @param {Blob} text @returns {Promise<Job>} */
export async function readRecord(text) {
  const record = await post("read_record", { upload: await upload(text, RECORD_NAME) });
  return JSON.parse(await record.text());
}

/** @param {Blob} file @param {string} name @returns {Promise<Work>} */
export async function unpackProject(file, name) {
  const damaged = () =>
    Promise.reject(new Refusal(`${name} is damaged, or is not a Counting project. Save it again.`));
  const { entries } = await unzip(file).catch(damaged);
  const take = async (member) => {
    if (!Object.hasOwn(entries, member)) return damaged();
    if (entries[member].size > config.limits.bytes) checkSize(entries[member], `A part of ${name}`);
    // A copy, because a file that is later moved or changed can no longer be read.
    return entries[member]
      .blob()
      .then(async (blob) => new Blob([await blob.arrayBuffer()]))
      .catch(damaged);
  };
  const [job, files] = [await readRecord(await take(RECORD_NAME)), new Map()];
  for (const { file: key } of job.photos) if (!files.has(key)) files.set(key, await take(key));
  return { id: newId(), job, files };
}
