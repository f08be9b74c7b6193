"""The pages' forms. Those that submit work only gather what was typed: `jobs.submissions.submitting` checks it."""
