import { causeRule } from "../check/cause-rule.js";

export default causeRule("toleration-misses-taint");
