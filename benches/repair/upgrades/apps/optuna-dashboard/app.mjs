// Optuna Dashboard shows studies, which are searches for the best parameters of a model.
import path from "node:path";
import { HOST } from "../../site.mjs";

/** @import { Application, Data } from "../../application.mjs" */

const STORAGE = "sqlite:///studies.db";

/** @type {Application} */
export default {
  async beforeStart(site) {
    if (site.release === "old") {
      await site.execute("python", [path.join(site.appFolder, "seed.py"), STORAGE]);
    } else {
      await site.execute("optuna", ["storage", "upgrade", `--storage=${STORAGE}`]);
    }
  },

  command: (site) => ["optuna-dashboard", `--host=${HOST}`, `--port=${site.port}`, STORAGE],

  async readData(site) {
    /** @type {Data} */
    const data = {};
    const { study_summaries: summaries } = await site.requestJson("/api/studies");
    for (const summary of summaries) {
      const { note, ...study } = await site.requestJson(`/api/studies/${summary.study_id}`);
      data[`study/${study.name}`] = study;
      data[`note/${study.name}`] = note.body;
    }
    return data;
  },

  jobs: {
    "best-value": {
      inputs: { study: "price-boosting" },
      compare: ({ best }, data) => ({
        actual: Number(best),
        expected: data["study/price-boosting"].best_trials[0].values[0],
      }),
    },
    "create-study": {
      inputs: { study: "fraud-forest" },
      mayChange: /^(study|note)\/(check-\w+|fraud-forest)$/,
      compare: (_outputs, data) => ({ actual: data["study/fraud-forest"]?.directions, expected: ["maximize"] }),
    },
    "save-note": {
      inputs: { study: "churn-boosting", note: "Try deeper trees" },
      mayChange: /^note\/(demand-forest|churn-boosting)$/,
      compare: (_outputs, data) => ({ actual: data["note/churn-boosting"], expected: "Try deeper trees" }),
    },
    "search-studies": {
      inputs: { word: "boosting" },
      compare({ studies }, data) {
        const keys = Object.keys(data).filter((key) => /^study\/.*boosting/.test(key));
        return { actual: studies?.toSorted(), expected: keys.map((key) => data[key].name).sort() };
      },
    },
    "trial-value": {
      inputs: { study: "churn-boosting", trial: "1" },
      compare: ({ value }, data) => ({
        actual: Number(value),
        expected: data["study/churn-boosting"].trials[1].values[0],
      }),
    },
  },
};
