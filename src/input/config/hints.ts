/** The sections of berth.yaml that tell berth what no object of the cluster does. */
export const hintFields = {};
