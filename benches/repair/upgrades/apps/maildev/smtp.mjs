// The least SMTP that delivers a message to MailDev.
import net from "node:net";
import readline from "node:readline";

/** @typedef {{from: string, to: string, subject: string, date: string, html: string}} Email */

/**
 * @param {string} host
 * @param {number} port
 * @param {Email} email
 */
export async function sendEmail(host, port, email) {
  const message = [
    `From: ${email.from}`,
    `To: ${email.to}`,
    `Subject: ${email.subject}`,
    `Date: ${new Date(email.date).toUTCString()}`,
    "Content-Type: text/html; charset=utf-8",
    "",
    email.html,
    ".",
  ];
  const commands = [
    "HELO localhost",
    `MAIL FROM:<${email.from}>`,
    `RCPT TO:<${email.to}>`,
    "DATA",
    message.join("\r\n"),
    "QUIT",
  ];

  // The server speaks first, and then answers each command with one line.
  const socket = net.connect(port, host);
  for await (const reply of readline.createInterface({ input: socket })) {
    if (!/^[23]/.test(reply)) {
      socket.destroy();
      throw new Error(`The SMTP server replied: ${reply}`);
    }
    const command = commands.shift();
    if (command !== undefined) {
      socket.write(`${command}\r\n`);
    }
  }
}
