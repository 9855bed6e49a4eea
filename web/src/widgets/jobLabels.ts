import type { Job } from "../api/types";

export const JOB_STATES: Record<Job["status"], string> = {
  RUNNING: "Running",
  COMPLETED: "Completed",
  FAILED: "Failed",
  CANCELED: "Canceled",
};

export const QUERY_TYPES: Record<Job["queryType"], string> = {
  REST: "REST",
  FLIGHT: "Flight",
  ICEBERG_REST: "Iceberg REST",
  SHELL: "Shell",
  ACCELERATOR_CREATE: "Reflection build",
  ACCELERATOR_DROP: "Reflection drop",
};
