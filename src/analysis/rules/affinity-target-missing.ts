import { causeRule } from "../check/cause-rule.js";

export default causeRule("affinity-target-missing");
