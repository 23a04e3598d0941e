// MailDev catches an application's emails and shows them in a browser.
import fs from "node:fs/promises";
import path from "node:path";
import { HOST } from "../../site.mjs";
import { sendEmail } from "./smtp.mjs";

/** @import { Application, Data } from "../../application.mjs" */

/** @type {Application} */
export default {
  command: (site) => [
    "maildev",
    `--ip=${HOST}`,
    `--web=${site.port}`,
    `--web-ip=${HOST}`,
    `--smtp=${site.secondPort}`,
    `--mail-directory=${path.join(site.dataFolder, `${site.release}-mail`)}`,
  ],

  // The old release forgets its emails when it stops, so each release receives the same ones.
  async afterStart(site) {
    const emails = JSON.parse(await fs.readFile(path.join(site.appFolder, "emails.json"), "utf8"));
    for (const email of emails) {
      await sendEmail(HOST, site.secondPort, email);
    }
  },

  // Opening an email marks it as read and wraps its HTML in a document, so only its words are compared.
  async readData(site) {
    /** @type {Data} */
    const data = {};
    for (const { id } of await site.requestJson("/api/email")) {
      const email = await site.requestJson(`/api/email/${id}`);
      data[`email/${email.subject}`] = {
        subject: email.subject,
        from: email.from[0].address,
        to: email.to[0].address,
        words: email.html.replace(/<[^>]*>/g, "").trim(),
      };
    }
    return data;
  },

  jobs: {
    "delete-email": {
      inputs: { subject: "We received your question", recipient: "Ken" },
      commit: true,
      mayChange: /^email\/We received your question$/,
      compare: (_outputs, data) => ({ actual: "email/We received your question" in data, expected: false }),
    },
    "find-sender": {
      inputs: { subject: "Parcel 1041 is on its way" },
      compare: ({ sender }, data) => ({ actual: sender, expected: data["email/Parcel 1041 is on its way"].from }),
    },
    "list-subjects": {
      inputs: { address: "ada@example.com" },
      compare({ subjects }, data) {
        const emails = Object.values(data).filter((email) => email.to === "ada@example.com");
        return { actual: subjects?.toSorted(), expected: emails.map((email) => email.subject).sort() };
      },
    },
    "order-total": {
      inputs: { order: "1043" },
      compare({ total }, data) {
        const [expected] = data["email/Order 1043 confirmed"].words.match(/\$[\d.]+/);
        return { actual: total, expected };
      },
    },
    "sign-in-code": {
      inputs: { person: "Linus" },
      compare({ code }, data) {
        const [expected] = data["email/Your sign-in code for Linus"].words.match(/\d{6}/);
        return { actual: code, expected };
      },
    },
  },
};
