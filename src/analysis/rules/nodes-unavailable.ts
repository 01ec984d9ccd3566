import { causeRule } from "../check/cause-rule.js";

export default causeRule("nodes-unavailable");
